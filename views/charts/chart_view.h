#pragma once

#include "views/sections/chart_spec.h"

#include <QWidget>

class QMenu;
class QToolButton;

namespace steelyard
{

class Plot;

/// An interactive chart: hover read-out, click for details, wheel to zoom, drag to pan, double click to reset, a legend
/// that toggles series, and a menu of scales and exports.
class ChartView : public QWidget
{
    Q_OBJECT

public:
    explicit ChartView(QWidget* parent = nullptr);

    /// Keeps the user's zoom, scales and hidden series while the axes stay the same.
    void setChart(ChartSpec chart);
    const ChartSpec& chart() const { return m_chart; }

    void resetZoom();
    /// Where a point of the data lies in `canvas()`, which takes the mouse.
    QPoint pixelOf(double x, double y) const;
    QWidget* canvas() const;

    /// PNG, SVG, CSV or XLSX, by the file's ending. Throws InputError.
    void save(const QString& path) const;

signals:
    void detailsRequested(const steelyard::Details& details);
    void studyEditRequested(const std::function<void(steelyard::Study&)>& edit);

protected:
    bool eventFilter(QObject* watched, QEvent* event) override;
    void changeEvent(QEvent* event) override;
    void resizeEvent(QResizeEvent* event) override;
    void keyPressEvent(QKeyEvent* event) override;

private:
    ChartSpec chartWithChosenScales() const;
    ChartSpec chartAsShown() const;
    void redraw();
    void hover(QPointF pixel);
    void click(QPointF pixel);
    void fillMenu(QMenu& menu);
    void askAndSave(const QString& filter, const QString& ending);

    Plot* m_plot;
    QToolButton* m_menuButton;
    ChartSpec m_chart;
    bool m_xScaleFlipped = false;
    bool m_yScaleFlipped = false;
    bool m_zoomed = false;
    QPointF m_pressedAt;
};

} // namespace steelyard
