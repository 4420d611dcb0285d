#pragma once

#include "views/charts/plot_captions.h"
#include "views/charts/plot_marks.h"

#include <qcustomplot.h>

namespace steelyard
{

/// A QCustomPlot that draws one ChartSpec. QCustomPlot supplies axes, zooming, buffering and export; the marks are
/// drawn straight from the spec, so that a new one costs no rebuilding of plottables. For use inside charts/ alone.
class Plot : public QCustomPlot
{
public:
    explicit Plot(QWidget* parent = nullptr);

    void setChart(ChartSpec chart, const ChartStyle& style);
    const ChartSpec& chart() const { return m_chart; }
    void fitAxes();
    /// Draws anew just before it is next painted, however often it is changed and resized until then.
    void redrawSoon();
    /// Whether zooming out further would show nothing more.
    bool showsEverything() const;

    const QSet<QString>& hiddenNames() const { return m_hiddenNames; }
    void setHiddenNames(const QSet<QString>& names) { m_hiddenNames = names; }
    QString legendNameAt(QPointF pixel) const { return m_captions.nameAt(pixel); }
    PlotMarks marks() const { return {m_chart, m_style, m_hiddenNames, *axisRect()}; }

    void setHoveredName(const QString& name);
    // Both redraw only their own buffered layer.
    void setBatchCursor(std::optional<double> batchSize);
    void setHighlight(std::optional<QPointF> pixel);

protected:
    void updateLayout() override;
    void resizeEvent(QResizeEvent* event) override;
    void paintEvent(QPaintEvent* event) override;

private:
    void drawCaptions(QPainter& painter) const;
    void drawPointer(QPainter& painter) const;

    ChartSpec m_chart;
    ChartStyle m_style = ChartStyle::light();
    QFont m_font;
    QCPRange m_fittedX;
    QSet<QString> m_hiddenNames;
    QString m_hoveredName;
    PlotCaptions m_captions;
    std::optional<double> m_batchCursor;
    std::optional<QPointF> m_highlight;
    bool m_isStale = false; ///< changed since it was last drawn
};

} // namespace steelyard
