#include "views/charts/plot.h"

#include "core/base/text.h"
#include "views/charts/plot_axes.h"

namespace steelyard
{
namespace
{

/// Draws on one of the plot's layers through a function. The plot owns it.
class PaintedLayer : public QCPLayerable
{
public:
    PaintedLayer(QCustomPlot* plot, const QString& layer, bool clipped, const QFont& font,
                 std::function<void(QPainter&)> paint)
        : QCPLayerable(plot, layer), m_clipped(clipped), m_font(font), m_paint(std::move(paint))
    {
    }

protected:
    QRect clipRect() const override { return m_clipped ? mParentPlot->axisRect()->rect() : mParentPlot->viewport(); }
    void applyDefaultAntialiasingHint(QCPPainter* painter) const override
    {
        painter->setRenderHint(QPainter::Antialiasing);
    }

    void draw(QCPPainter* painter) override
    {
        painter->setFont(m_font);
        m_paint(*painter);
    }

private:
    bool m_clipped;
    const QFont& m_font;
    std::function<void(QPainter&)> m_paint;
};

} // namespace

Plot::Plot(QWidget* parent) : QCustomPlot(parent)
{
    new PaintedLayer(this, "background", true, m_font, [this](QPainter& painter) { marks().drawRegions(painter); });
    new PaintedLayer(this, "main", true, m_font, [this](QPainter& painter) {
        if (!m_chart.bars.empty())
            marks().drawGuides(painter); // under the bars' labels
        marks().drawData(painter, m_hoveredName);
        if (m_chart.bars.empty() && !m_chart.isEmpty())
            marks().drawCurveLabels(painter, marks().drawGuides(painter));
    });
    new PaintedLayer(this, "legend", false, m_font, [this](QPainter& painter) { drawCaptions(painter); });
    new PaintedLayer(this, "overlay", true, m_font, [this](QPainter& painter) { drawPointer(painter); });
    axisRect()->setMinimumMargins({12, 8, 20, 4});
    connect(this, &QCustomPlot::afterReplot, this, [this] { m_isStale = false; });
}

void Plot::setChart(ChartSpec chart, const ChartStyle& style)
{
    m_chart = std::move(chart);
    m_style = style;
    m_highlight.reset();
    m_font = QApplication::font();
    m_font.setPixelSize(style.fontPixels);
    setBackground(style.background);
    styleAxis(*xAxis, m_chart.x, style, m_font);
    styleAxis(*yAxis, m_chart.y, style, m_font);
    xAxis->setVisible(!m_chart.isEmpty());
    yAxis->setVisible(!m_chart.isEmpty());
}

void Plot::fitAxes()
{
    fitAxis(*xAxis, m_chart);
    fitAxis(*yAxis, m_chart);
    m_fittedX = xAxis->range();
}

bool Plot::showsEverything() const
{
    return std::abs(xAxis->coordToPixel(m_fittedX.upper) - xAxis->coordToPixel(m_fittedX.lower)) <=
           axisRect()->width() + 1;
}

void Plot::setBatchCursor(std::optional<double> batchSize)
{
    if (m_chart.x.isBatchSize && std::exchange(m_batchCursor, batchSize) != batchSize && isVisible())
        layer("overlay")->replot();
}

void Plot::setHighlight(std::optional<QPointF> pixel)
{
    if (std::exchange(m_highlight, pixel) != pixel)
        layer("overlay")->replot();
}

void Plot::setHoveredName(const QString& name)
{
    if (std::exchange(m_hoveredName, name) != name && m_chart.isCrowded())
        redrawSoon();
}

void Plot::redrawSoon()
{
    m_isStale = true;
    update();
}

void Plot::resizeEvent(QResizeEvent* /*event*/)
{
    setViewport(rect());
    redrawSoon();
}

void Plot::paintEvent(QPaintEvent* event)
{
    // QCustomPlot 2.1.0 does not follow a move to a screen of another density.
    const bool hasMoved = !qFuzzyCompare(bufferDevicePixelRatio(), devicePixelRatioF());
    if (m_isStale || hasMoved) {
        setBufferDevicePixelRatio(devicePixelRatioF());
        // A replot ends by asking for a paint, which is already under way.
        setAttribute(Qt::WA_UpdatesDisabled);
        replot(rpQueuedRefresh);
        setAttribute(Qt::WA_UpdatesDisabled, false);
    }
    QCustomPlot::paintEvent(event);
}

void Plot::updateLayout()
{
    m_captions.layOut(m_chart, m_font, viewport());
    plotLayout()->setMargins({0, m_captions.topHeight(), 0, m_captions.bottomHeight()});
    QCustomPlot::updateLayout();
    if (!m_chart.bars.empty()) {
        fitAxis(*xAxis, m_chart); // anew, or the room made at a narrower size would stay
        makeRoomForBarLabels(*xAxis, m_chart, m_font);
    }
}

void Plot::drawCaptions(QPainter& painter) const
{
    if (m_chart.isEmpty()) {
        painter.setPen(m_style.mutedText);
        painter.drawText(axisRect()->outerRect().adjusted(16, 0, -16, 0), Qt::AlignCenter | Qt::TextWordWrap,
                         m_chart.emptyText);
    }
    m_captions.draw(painter, m_chart, m_style, m_hiddenNames);
}

void Plot::drawPointer(QPainter& painter) const
{
    painter.setPen(QPen(m_style.mutedText, 1));
    if (m_batchCursor && m_chart.x.isBatchSize && !m_chart.isEmpty()) {
        const double x = xAxis->coordToPixel(*m_batchCursor);
        const QRect area = axisRect()->rect();
        painter.drawLine(QLineF(x, area.top(), x, area.bottom()));
        painter.drawText(QPointF(x + 4, area.bottom() - 4), formatNumber(*m_batchCursor));
    }
    if (m_highlight) {
        painter.setPen(QPen(m_style.text, 1.5));
        painter.drawEllipse(*m_highlight, 8, 8);
    }
}

} // namespace steelyard
