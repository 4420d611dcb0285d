#pragma once

#include "views/charts/chart_style.h"

#include <QSet>

class QCPAxisRect;
class QPainter;

namespace steelyard
{

/// Draws a chart's regions, bars, series and guides into an axis rectangle, and finds them under the pointer.
class PlotMarks
{
public:
    PlotMarks(const ChartSpec& chart, const ChartStyle& style, const QSet<QString>& hiddenNames,
              const QCPAxisRect& axes);

    void drawRegions(QPainter& painter) const;
    /// In a crowded chart, only the series of that name has its band.
    void drawData(QPainter& painter, const QString& hoveredName) const;
    /// Each contender's name at the end of its curve, clear of the places that are `taken`.
    void drawCurveLabels(QPainter& painter, std::vector<QRectF> taken) const;
    /// Returns the places of their labels.
    std::vector<QRectF> drawGuides(QPainter& painter) const;

    struct Hit {
        std::optional<QPointF> point; ///< in pixels, for a point of a series
        Details details;
        QString seriesName;
    };

    std::optional<Hit> hitAt(QPointF pixel) const;

private:
    std::optional<QPointF> pixelOf(double x, double y) const;
    QRectF rectOf(const Bar& bar) const;
    QRectF rectOf(const Region& region) const;
    void drawBand(QPainter& painter, const Series& series) const;
    void drawLine(QPainter& painter, const Series& series) const;
    void drawMarkers(QPainter& painter, const Series& series) const;
    void drawBar(QPainter& painter, const Bar& bar) const;
    std::optional<Hit> nearestPoint(QPointF pixel) const;

    const ChartSpec& m_chart;
    const ChartStyle& m_style;
    const QSet<QString>& m_hiddenNames;
    const QCPAxisRect& m_axes;
};

void fillArea(QPainter& painter, const QRectF& area, const ChartStyle& style, int contender, Fill fill);
QPen penOf(Series::Style kind, const QColor& colour);
bool hasMarkers(Series::Style kind);
void drawChosenRing(QPainter& painter, QPointF centre, double radius, const QColor& colour);

} // namespace steelyard
