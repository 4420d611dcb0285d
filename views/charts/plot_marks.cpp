#include "views/charts/plot_marks.h"

#include "views/charts/axis_ticks.h"
#include "views/charts/plot_axes.h"

#include <qcustomplot.h>

namespace steelyard
{
namespace
{

/// Zooming far in sends coordinates beyond what the raster engine can dash or fill quickly.
double withinReach(double pixel)
{
    return std::clamp(pixel, -2e4, 2e4);
}

/// Mostly grey, with enough of the colour left to tell whose it is.
QColor greyed(const QColor& colour, const ChartStyle& style)
{
    const QColor grey = style.dark ? QColor(0x5d6673) : QColor(0xc3c9d2);
    const auto mixed = [](float own, float other) { return std::lerp(own, other, 0.75F); };
    return QColor::fromRgbF(mixed(colour.redF(), grey.redF()), mixed(colour.greenF(), grey.greenF()),
                            mixed(colour.blueF(), grey.blueF()), colour.alphaF());
}

} // namespace

void fillArea(QPainter& painter, const QRectF& area, const ChartStyle& style, int contender, Fill fill)
{
    painter.fillRect(area, style.brush(contender, fill));
    if (fill != Fill::Hatched)
        return;
    // Lines in place of a pattern brush, which a PDF would hold as an image. They start from a fixed grid, so that
    // neighbouring areas join up.
    constexpr double spacing = 7;
    painter.setPen(QPen(style.brush(contender, Fill::Medium).color(), 1));
    const auto first = static_cast<int>(std::ceil((area.left() + area.top()) / spacing));
    for (int line = first; line * spacing < area.right() + area.bottom(); ++line) {
        const double sum = line * spacing;
        const double from = std::max(area.left(), sum - area.bottom());
        const double to = std::min(area.right(), sum - area.top());
        painter.drawLine(QLineF(from, sum - from, to, sum - to));
    }
}

QPen penOf(Series::Style kind, const QColor& colour)
{
    QPen pen(colour, kind == Series::Style::Line ? 1.8 : 1.4, Qt::SolidLine, Qt::FlatCap, Qt::BevelJoin);
    if (kind == Series::Style::Estimate)
        pen.setDashPattern({4, 3});
    if (kind == Series::Style::Bound)
        pen.setDashPattern({1, 2});
    return pen;
}

bool hasMarkers(Series::Style kind)
{
    return kind == Series::Style::Measured || kind == Series::Style::OtherMeasured ||
           kind == Series::Style::EstimatePoint || kind == Series::Style::Chosen;
}

void drawChosenRing(QPainter& painter, QPointF centre, double radius, const QColor& colour)
{
    painter.setPen(QPen(colour, 2.2));
    painter.setBrush(Qt::NoBrush);
    painter.drawEllipse(centre, radius, radius);
}

PlotMarks::PlotMarks(const ChartSpec& chart, const ChartStyle& style, const QSet<QString>& hiddenNames,
                     const QCPAxisRect& axes)
    : m_chart(chart), m_style(style), m_hiddenNames(hiddenNames), m_axes(axes)
{
}

std::optional<QPointF> PlotMarks::pixelOf(double x, double y) const
{
    if (!isDrawable(m_chart.x, x) || !isDrawable(m_chart.y, y))
        return std::nullopt;
    return QPointF(withinReach(m_axes.axis(QCPAxis::atBottom)->coordToPixel(x)),
                   withinReach(m_axes.axis(QCPAxis::atLeft)->coordToPixel(y)));
}

QRectF PlotMarks::rectOf(const Bar& bar) const
{
    const auto from = pixelOf(bar.from, bar.row);
    const auto to = pixelOf(bar.to, bar.row + 1);
    if (!from || !to)
        return {};
    const double height = std::min(0.62 * std::abs(to->y() - from->y()), 28.0);
    return QRectF(from->x(), from->y() - height / 2, to->x() - from->x(), height).normalized();
}

QRectF PlotMarks::rectOf(const Region& region) const
{
    const QCPRange all = m_axes.axis(QCPAxis::atLeft)->range();
    const auto from = pixelOf(region.xFrom, region.yFrom.value_or(all.lower));
    const auto to = pixelOf(region.xTo, region.yTo.value_or(all.upper));
    return from && to ? QRectF(from->toPoint(), to->toPoint()).normalized() & QRectF(m_axes.rect()) : QRectF();
}

void PlotMarks::drawRegions(QPainter& painter) const
{
    for (const Region& region : m_chart.regions) {
        if (!m_hiddenNames.contains(region.name))
            fillArea(painter, rectOf(region), m_style, region.contender, region.fill);
    }
}

void PlotMarks::drawBand(QPainter& painter, const Series& series) const
{
    QPolygonF outline;
    for (const ChartPoint& point : series.points) {
        if (!point.yLow || !point.yHigh)
            continue;
        const auto low = pixelOf(point.xOfLow.value_or(point.x), *point.yLow);
        const auto high = pixelOf(point.xOfHigh.value_or(point.x), *point.yHigh);
        if (!low || !high)
            continue;
        if (series.style == Series::Style::Chosen)
            continue; // its curve has the band
        if (hasMarkers(series.style)) {
            painter.setPen(QPen(m_style.brush(series.contender, Fill::Medium).color(), 1.2));
            painter.drawLine(QLineF(*low, *high));
        } else {
            outline.prepend(*low);
            outline.append(*high);
        }
    }
    // A faint edge shows no steps, and filling without antialiasing is several times faster.
    QColor shade = m_style.colour(series.contender);
    shade.setAlphaF(0.13F);
    painter.setRenderHint(QPainter::Antialiasing, false);
    painter.setPen(Qt::NoPen);
    painter.setBrush(shade);
    painter.drawPolygon(outline, Qt::WindingFill);
    painter.setRenderHint(QPainter::Antialiasing, true);
}

void PlotMarks::drawLine(QPainter& painter, const Series& series) const
{
    const QColor colour = m_style.colour(series.contender);
    QPolygonF stretch;
    bool stretchMisses = false;
    const auto drawStretch = [&] {
        painter.setPen(penOf(series.style, stretchMisses ? greyed(colour, m_style) : colour));
        painter.drawPolyline(stretch);
    };
    bool lastMissed = false;
    for (const ChartPoint& point : series.points) {
        const auto pixel = pixelOf(point.x, point.y);
        if (!pixel)
            continue;
        // A segment that reaches into the limits keeps its colour.
        const bool misses = std::exchange(lastMissed, point.missesLimits) && point.missesLimits;
        if (misses != stretchMisses && !stretch.isEmpty()) {
            drawStretch();
            stretch = QPolygonF({stretch.last()});
            stretchMisses = misses;
        }
        stretch << *pixel;
    }
    drawStretch();
    // An open marker tells the lines apart in greyscale, and cannot pass for a measurement.
    if (series.contender != noContender && !stretch.isEmpty())
        drawMarker(painter, stretch.last(), 6.5, series.contender, colour, false);
    painter.setBrush(Qt::NoBrush);
}

void PlotMarks::drawMarkers(QPainter& painter, const Series& series) const
{
    const bool faint = series.style == Series::Style::OtherMeasured;
    const QColor colour = m_style.brush(series.contender, faint ? Fill::Medium : Fill::Solid).color();
    for (const ChartPoint& point : series.points) {
        const auto pixel = pixelOf(point.x, point.y);
        if (pixel && series.style == Series::Style::Chosen)
            drawChosenRing(painter, *pixel, 7.5, colour);
        else if (pixel)
            drawMarker(painter, *pixel, faint ? 5.5 : 8.5, series.contender,
                       point.missesLimits ? greyed(colour, m_style) : colour,
                       series.style != Series::Style::EstimatePoint);
    }
}

void PlotMarks::drawCurveLabels(QPainter& painter, std::vector<QRectF> taken) const
{
    const QRectF area = m_axes.rect();
    // Of each name, the point that is farthest to the right.
    std::map<QString, std::pair<QPointF, int>> ends;
    for (const Series& series : m_chart.series) {
        if (series.contender == noContender || series.name.isEmpty() || m_hiddenNames.contains(series.name) ||
            series.style == Series::Style::OtherMeasured)
            continue;
        for (const ChartPoint& point : series.points) {
            const auto pixel = pixelOf(point.x, point.y);
            if (pixel && area.contains(*pixel) &&
                (!ends.contains(series.name) || pixel->x() > ends[series.name].first.x()))
                ends[series.name] = {*pixel, series.contender};
        }
    }
    QColor backing = m_style.background;
    backing.setAlphaF(0.75F);
    for (const auto& [name, end] : ends) {
        QRectF box(QPointF(), QFontMetricsF(painter.font()).size(0, name) + QSizeF(4, 0));
        const double beside = end.first.x() + 8;
        const bool hasRoomBeside = beside + box.width() <= area.right();
        box.moveLeft(std::max(area.left(), std::min(beside, area.right() - box.width())));
        const double wanted = end.first.y() - (hasRoomBeside ? box.height() / 2 : box.height() + 5);
        // The nearest free place, above and below in turn. A label that finds none is left to the legend.
        for (const double lines : {0.0, -0.5, 0.5, -1.0, 1.0, -1.5, 1.7, -2.0, 2.7, 3.7, 4.7}) {
            box.moveTop(wanted + lines * box.height());
            if (!area.contains(box) ||
                std::ranges::any_of(taken, [&](const QRectF& other) { return other.intersects(box); }))
                continue;
            taken.push_back(box);
            painter.fillRect(box, backing);
            painter.setPen(m_style.colour(end.second));
            painter.drawText(box, Qt::AlignCenter, name);
            break;
        }
    }
}

void PlotMarks::drawBar(QPainter& painter, const Bar& bar) const
{
    const QRectF area = rectOf(bar);
    if (area.height() <= 0)
        return;
    fillArea(painter, area & QRectF(m_axes.rect()), m_style, bar.contender, bar.fill);
    painter.setPen(QPen(bar.isGap ? m_style.mutedText : m_style.text, 1));
    const QSizeF size = QFontMetricsF(painter.font()).size(0, bar.label);
    const QRectF box(QPointF(area.right() + 5, area.center().y() - size.height() / 2), size);
    painter.fillRect(box, m_style.background);
    painter.drawText(box, Qt::TextDontClip, bar.label);

    // The whisker runs under the bar, so that the label stands at the value that it names.
    const auto low = bar.whisker ? pixelOf(bar.whisker->first, bar.row) : std::nullopt;
    const auto high = bar.whisker ? pixelOf(bar.whisker->second, bar.row) : std::nullopt;
    if (low && high && high->x() - low->x() >= 1) {
        const double y = area.bottom() + 3;
        painter.drawLine(QLineF(low->x(), y, high->x(), y));
        for (const double x : {low->x(), high->x()})
            painter.drawLine(QLineF(x, y - 2.5, x, y + 2.5));
    }
}

void PlotMarks::drawData(QPainter& painter, const QString& hoveredName) const
{
    for (const Bar& bar : m_chart.bars) {
        if (!m_hiddenNames.contains(bar.name))
            drawBar(painter, bar);
    }
    const bool isCrowded = m_chart.isCrowded();
    for (const Series& series : m_chart.series) {
        if (!m_hiddenNames.contains(series.name) &&
            (!isCrowded || hasMarkers(series.style) || series.name == hoveredName))
            drawBand(painter, series);
    }
    for (const Series& series : m_chart.series) {
        if (!hasMarkers(series.style) && !m_hiddenNames.contains(series.name))
            drawLine(painter, series);
    }
    for (const Series& series : m_chart.series) {
        if (hasMarkers(series.style) && !m_hiddenNames.contains(series.name))
            drawMarkers(painter, series);
    }
}

std::vector<QRectF> PlotMarks::drawGuides(QPainter& painter) const
{
    const QRectF area = m_axes.rect();
    std::vector<std::tuple<QRectF, QString, QColor>> labels;
    for (const Guide& guide : m_chart.guides) {
        const bool vertical = guide.orientation == Qt::Vertical;
        const QCPAxis* axis = m_axes.axis(vertical ? QCPAxis::atBottom : QCPAxis::atLeft);
        if (!axis->range().contains(guide.value))
            continue;
        const double at = axis->coordToPixel(guide.value);
        const QColor colour = m_style.colour(guide.contender);
        painter.setPen(QPen(colour, 1, guide.contender == noContender ? Qt::SolidLine : Qt::DotLine));
        painter.drawLine(vertical ? QLineF(at, area.top(), at, area.bottom())
                                  : QLineF(area.left(), at, area.right(), at));
        if (guide.label.isEmpty())
            continue;

        QRectF box(QPointF(), QFontMetricsF(painter.font()).size(0, guide.label) + QSizeF(6, 1));
        box.moveTopLeft(vertical ? QPointF(at + 2, area.top() + 2) : QPointF(area.left() + 2, at - box.height() - 1));
        if (box.right() > area.right())
            box.moveRight(at - 2);
        box.moveTop(std::max(box.top(), area.top()));
        while (std::ranges::any_of(labels, [&](const auto& label) { return std::get<0>(label).intersects(box); }))
            box.translate(vertical ? QPointF(0, box.height() + 1) : QPointF(12, 0));
        labels.emplace_back(box, guide.label, guide.contender == noContender ? m_style.text : colour);
    }
    QColor backing = m_style.background;
    backing.setAlphaF(0.8F);
    std::vector<QRectF> places;
    for (const auto& [box, text, colour] : labels) {
        places.push_back(box);
        painter.fillRect(box, backing);
        painter.setPen(colour);
        painter.drawText(box, Qt::AlignCenter, text);
    }
    return places;
}

std::optional<PlotMarks::Hit> PlotMarks::nearestPoint(QPointF pixel) const
{
    const Series* nearestSeries = nullptr;
    std::size_t nearestIndex = 0;
    double reach = 14;
    for (const Series& series : m_chart.series) {
        if (m_hiddenNames.contains(series.name))
            continue;
        // A marker wins over the line that runs through it.
        const double headStart = hasMarkers(series.style) ? 6 : 0;
        for (std::size_t index = 0; index < series.points.size(); ++index) {
            const auto at = pixelOf(series.points[index].x, series.points[index].y);
            if (at && QLineF(*at, pixel).length() - headStart < reach) {
                reach = QLineF(*at, pixel).length() - headStart;
                nearestSeries = &series;
                nearestIndex = index;
            }
        }
    }
    if (!nearestSeries)
        return std::nullopt;
    const ChartPoint& point = nearestSeries->points[nearestIndex];
    if (nearestSeries->details)
        return Hit{pixelOf(point.x, point.y), nearestSeries->details(nearestIndex), nearestSeries->name};
    return Hit{pixelOf(point.x, point.y),
               {nearestSeries->name,
                {{m_chart.x.title, tickLabel(m_chart.x.ticks, point.x)},
                 {m_chart.y.title, tickLabel(m_chart.y.ticks, point.y)}}},
               nearestSeries->name};
}

std::optional<PlotMarks::Hit> PlotMarks::hitAt(QPointF pixel) const
{
    if (!m_axes.rect().contains(pixel.toPoint()))
        return std::nullopt;
    if (auto hit = nearestPoint(pixel))
        return hit;
    for (const Bar& bar : m_chart.bars) {
        if (bar.details && !m_hiddenNames.contains(bar.name) && rectOf(bar).contains(pixel))
            return Hit{std::nullopt, bar.details()};
    }
    for (const Region& region : m_chart.regions) {
        if (region.details && !m_hiddenNames.contains(region.name) && rectOf(region).contains(pixel))
            return Hit{std::nullopt, region.details()};
    }
    return std::nullopt;
}

} // namespace steelyard
