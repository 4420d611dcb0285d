#include "views/charts/chart_view.h"

#include "core/base/input_error.h"
#include "core/store/output_file.h"
#include "views/charts/chart_export.h"
#include "views/charts/plot.h"
#include "views/sections/table_files.h"

#include <QBuffer>
#include <QClipboard>
#include <QFileDialog>
#include <QMenu>
#include <QMessageBox>
#include <QToolButton>
#include <QToolTip>
#include <QVBoxLayout>

namespace steelyard
{
namespace
{

void shareBatchCursor(const QWidget& window, std::optional<double> batchSize)
{
    for (const ChartView* view : window.findChildren<ChartView*>())
        static_cast<Plot*>(view->canvas())->setBatchCursor(batchSize);
}

void flipScale(AxisSpec& axis)
{
    const auto logarithmic = axis.isBatchSize ? AxisSpec::Scale::PowersOfTwo : AxisSpec::Scale::Log;
    axis.scale = axis.scale == AxisSpec::Scale::Linear ? logarithmic : AxisSpec::Scale::Linear;
}

} // namespace

ChartView::ChartView(QWidget* parent) : QWidget(parent), m_plot(new Plot(this)), m_menuButton(new QToolButton(this))
{
    auto* layout = new QVBoxLayout(this);
    layout->setContentsMargins({});
    layout->addWidget(m_plot);
    setMinimumSize(220, 140);
    setSizePolicy(QSizePolicy::Expanding, QSizePolicy::Expanding);
    setFocusPolicy(Qt::StrongFocus);
    m_plot->setSizePolicy(QSizePolicy::Ignored, QSizePolicy::Ignored);
    m_plot->setFocusProxy(this);
    m_plot->installEventFilter(this);

    auto* menu = new QMenu(this);
    connect(menu, &QMenu::aboutToShow, this, [this, menu] { fillMenu(*menu); });
    m_menuButton->setObjectName("chartMenu");
    m_menuButton->setText("⋯");
    m_menuButton->setToolTip("Scales, copy and save. Ctrl and the wheel zoom, dragging pans, a double click resets.");
    m_menuButton->setAccessibleName("Chart options");
    m_menuButton->setAutoRaise(true);
    m_menuButton->setFixedSize(26, 22);
    m_menuButton->setPopupMode(QToolButton::InstantPopup);
    m_menuButton->setMenu(menu);
    setContextMenuPolicy(Qt::CustomContextMenu);
    connect(this, &QWidget::customContextMenuRequested, this,
            [this, menu](QPoint at) { menu->popup(mapToGlobal(at)); });
}

QWidget* ChartView::canvas() const
{
    return m_plot;
}

void ChartView::setChart(ChartSpec chart)
{
    if (chart.x.title != m_chart.x.title || chart.y.title != m_chart.y.title) {
        m_xScaleFlipped = m_yScaleFlipped = m_zoomed = false;
        m_plot->setHiddenNames({});
    }
    m_chart = std::move(chart);
    setAccessibleName(m_chart.title.isEmpty() ? m_chart.x.title : m_chart.title);
    m_menuButton->setVisible(!m_chart.isEmpty());
    m_plot->setInteractions(m_chart.bars.empty() ? QCP::iRangeDrag | QCP::iRangeZoom : QCP::Interactions());
    redraw();
}

ChartSpec ChartView::chartWithChosenScales() const
{
    ChartSpec chart = m_chart;
    if (m_xScaleFlipped)
        flipScale(chart.x);
    if (m_yScaleFlipped)
        flipScale(chart.y);
    return chart;
}

ChartSpec ChartView::chartAsShown() const
{
    ChartSpec chart = chartWithChosenScales();
    std::erase_if(chart.series, [&](const Series& series) { return m_plot->hiddenNames().contains(series.name); });
    chart.x.minimum = m_plot->xAxis->range().lower;
    chart.x.maximum = m_plot->xAxis->range().upper;
    chart.y.minimum = m_plot->yAxis->range().lower;
    chart.y.maximum = m_plot->yAxis->range().upper;
    return chart;
}

void ChartView::redraw()
{
    m_plot->setChart(chartWithChosenScales(), ChartStyle::of(QApplication::palette()));
    if (!m_zoomed)
        m_plot->fitAxes();
    m_plot->redrawSoon();
}

void ChartView::resetZoom()
{
    m_zoomed = false;
    redraw();
}

QPoint ChartView::pixelOf(double x, double y) const
{
    return QPointF(m_plot->xAxis->coordToPixel(x), m_plot->yAxis->coordToPixel(y)).toPoint();
}

void ChartView::hover(QPointF pixel)
{
    const auto hit = m_plot->marks().hitAt(pixel);
    m_plot->setHighlight(hit ? hit->point : std::nullopt);
    m_plot->setHoveredName(hit ? hit->seriesName : m_plot->legendNameAt(pixel));
    m_plot->setCursor(hit || !m_plot->legendNameAt(pixel).isEmpty() ? Qt::PointingHandCursor : Qt::ArrowCursor);
    QToolTip::showText(m_plot->mapToGlobal(pixel.toPoint()), hit ? hoverText(hit->details) : QString(), m_plot);
    if (m_chart.x.isBatchSize) {
        const double batchSize =
            std::round(m_plot->xAxis->pixelToCoord(hit && hit->point ? hit->point->x() : pixel.x()));
        const bool inside = m_plot->axisRect()->rect().contains(pixel.toPoint()) && batchSize >= 1;
        shareBatchCursor(*window(), inside ? std::optional(batchSize) : std::nullopt);
    }
}

void ChartView::click(QPointF pixel)
{
    if (const QString name = m_plot->legendNameAt(pixel); !name.isEmpty()) {
        QSet<QString> hidden = m_plot->hiddenNames();
        if (!hidden.remove(name))
            hidden.insert(name);
        m_plot->setHiddenNames(hidden);
        redraw();
    } else if (m_chart.onClick && m_plot->axisRect()->rect().contains(pixel.toPoint())) {
        emit studyEditRequested([edit = m_chart.onClick, x = m_plot->xAxis->pixelToCoord(pixel.x()),
                                 y = m_plot->yAxis->pixelToCoord(pixel.y())](Study& study) { edit(study, x, y); });
    } else if (const auto hit = m_plot->marks().hitAt(pixel)) {
        emit detailsRequested(hit->details);
    }
}

bool ChartView::eventFilter(QObject* /*watched*/, QEvent* event)
{
    const auto* mouse = dynamic_cast<QMouseEvent*>(event);
    const auto hasMoved = [&] { return (mouse->position() - m_pressedAt).manhattanLength() > 3; };
    switch (event->type()) {
    case QEvent::MouseButtonPress:
        m_pressedAt = mouse->position();
        break;
    case QEvent::MouseMove:
        if (mouse->buttons() == Qt::NoButton)
            hover(mouse->position());
        else
            m_zoomed = m_zoomed || (hasMoved() && m_chart.bars.empty());
        break;
    case QEvent::MouseButtonRelease:
        if (mouse->button() == Qt::LeftButton && !hasMoved())
            click(mouse->position());
        break;
    case QEvent::MouseButtonDblClick:
        resetZoom();
        break;
    case QEvent::Wheel:
        // The plain wheel scrolls the page.
        if (!m_chart.bars.empty() || !static_cast<QWheelEvent*>(event)->modifiers().testFlag(Qt::ControlModifier)) {
            event->ignore();
            return true;
        }
        if (static_cast<QWheelEvent*>(event)->angleDelta().y() < 0 && m_plot->showsEverything()) {
            resetZoom();
            return true;
        }
        m_zoomed = true;
        break;
    case QEvent::Leave:
        m_plot->setHighlight(std::nullopt);
        m_plot->setHoveredName({});
        break;
    default:
        break;
    }
    return false;
}

void ChartView::keyPressEvent(QKeyEvent* event)
{
    const int key = event->key();
    const bool zooms = key == Qt::Key_Plus || key == Qt::Key_Equal || key == Qt::Key_Minus;
    const bool pans = key >= Qt::Key_Left && key <= Qt::Key_Down;
    if (event->matches(QKeySequence::Copy)) {
        QApplication::clipboard()->setImage(chartImage(chartAsShown(), size()));
    } else if (key == Qt::Key_0 || key == Qt::Key_Home || (key == Qt::Key_Minus && m_plot->showsEverything())) {
        resetZoom();
    } else if ((zooms || pans) && m_chart.bars.empty()) {
        const double reach = key == Qt::Key_Minus ? 0.125 : -0.1;
        for (QCPAxis* axis : {m_plot->xAxis, m_plot->yAxis}) {
            const bool isX = axis == m_plot->xAxis;
            const double shift = key == (isX ? Qt::Key_Right : Qt::Key_Up)    ? 0.1
                                 : key == (isX ? Qt::Key_Left : Qt::Key_Down) ? -0.1
                                                                              : 0;
            const double from = axis->coordToPixel(axis->range().lower);
            const double length = axis->coordToPixel(axis->range().upper) - from;
            axis->setRange(axis->pixelToCoord(from + length * (zooms ? -reach : shift)),
                           axis->pixelToCoord(from + length * (1 + (zooms ? reach : shift))));
        }
        m_zoomed = true;
        redraw();
    } else {
        QWidget::keyPressEvent(event);
    }
}

void ChartView::changeEvent(QEvent* event)
{
    if (event->type() == QEvent::PaletteChange || event->type() == QEvent::StyleChange)
        redraw();
}

void ChartView::resizeEvent(QResizeEvent* /*event*/)
{
    m_menuButton->move(width() - m_menuButton->width() - 2, 2);
}

void ChartView::fillMenu(QMenu& menu)
{
    menu.clear();
    if (m_chart.bars.empty()) {
        menu.addAction("&Reset zoom", this, &ChartView::resetZoom)->setEnabled(m_zoomed);
        const auto addScale = [&](const QString& text, const AxisSpec& axis, bool* flipped) {
            QAction* action = menu.addAction(text, this, [this, flipped] {
                *flipped = !*flipped;
                resetZoom();
            });
            action->setCheckable(true);
            action->setChecked(axis.scale != AxisSpec::Scale::Linear);
        };
        addScale("Logarithmic &x axis", m_plot->chart().x, &m_xScaleFlipped);
        addScale("Logarithmic &y axis", m_plot->chart().y, &m_yScaleFlipped);
        menu.addSeparator();
    }
    menu.addAction("&Copy picture", this,
                   [this] { QApplication::clipboard()->setImage(chartImage(chartAsShown(), size())); });
    menu.addAction("Copy &data", this, [this] { QApplication::clipboard()->setText(clipboardText(dataOf(m_chart))); });
    menu.addSeparator();
    menu.addAction("Save as &PNG…", this, [this] { askAndSave("PNG picture (*.png)", "png"); });
    menu.addAction("Save as &SVG…", this, [this] { askAndSave("SVG drawing (*.svg)", "svg"); });
    menu.addAction("Save data as CS&V…", this, [this] { askAndSave("CSV table (*.csv)", "csv"); });
    menu.addAction("Save data as X&LSX…", this, [this] { askAndSave("Excel workbook (*.xlsx)", "xlsx"); });
}

void ChartView::askAndSave(const QString& filter, const QString& ending)
{
    QFileDialog dialog(this, "Save chart", "chart." + ending, filter);
    dialog.setAcceptMode(QFileDialog::AcceptSave);
    dialog.setDefaultSuffix(ending);
    if (dialog.exec() != QDialog::Accepted)
        return;
    try {
        save(dialog.selectedFiles().first());
    } catch (const InputError& error) {
        QMessageBox box(QMessageBox::Warning, "Save chart", error.message(), QMessageBox::Ok, this);
        box.setTextFormat(Qt::PlainText);
        box.exec();
    }
}

void ChartView::save(const QString& path) const
{
    if (path.endsWith(".svg", Qt::CaseInsensitive)) {
        writeOutputFile(path, chartSvg(chartAsShown(), size()));
    } else if (path.endsWith(".png", Qt::CaseInsensitive)) {
        QBuffer buffer;
        chartImage(chartAsShown(), size()).save(&buffer, "PNG");
        writeOutputFile(path, buffer.data());
    } else {
        Table data = dataOf(m_chart);
        if (!m_chart.footnote.isEmpty())
            data.addRow({m_chart.footnote});
        saveTable(data, path);
    }
}

} // namespace steelyard
