#include "views/widgets/data_table.h"

#include "core/base/input_error.h"
#include "views/charts/chart_style.h"
#include "views/sections/table_files.h"
#include "views/widgets/details_dialog.h"
#include "views/widgets/theme.h"

#include <QApplication>
#include <QClipboard>
#include <QContextMenuEvent>
#include <QFileDialog>
#include <QHeaderView>
#include <QMenu>
#include <QStyledItemDelegate>

#include <numeric>

namespace steelyard
{
namespace
{

constexpr int oneLineHeight = 25;
constexpr int twoLinesHeight = 40;

/// The least width in which the text fits on two lines.
int widthOnTwoLines(const QString& text, const QFontMetrics& metrics)
{
    int width = metrics.horizontalAdvance(text);
    for (qsizetype space = text.indexOf(u' '); space >= 0; space = text.indexOf(u' ', space + 1))
        width = std::min(width, std::max(metrics.horizontalAdvance(text.left(space)),
                                         metrics.horizontalAdvance(text.mid(space + 1))));
    return width;
}

class MarkerDelegate : public QStyledItemDelegate
{
public:
    using QStyledItemDelegate::QStyledItemDelegate;

protected:
    void initStyleOption(QStyleOptionViewItem* option, const QModelIndex& index) const override
    {
        QStyledItemDelegate::initStyleOption(option, index);
        const int contender = index.data(TableModel::contenderRole).toInt();
        const bool isNumber = option->displayAlignment.testFlag(Qt::AlignRight);
        // A space after a number, and an empty icon before every line of a text, keep neighbouring columns apart.
        if (isNumber)
            option->text += QChar(0x2002);
        option->features.setFlag(QStyleOptionViewItem::HasDecoration, !isNumber || contender >= 0);
        option->decorationSize = contender >= 0 ? QSize(14, 14) : QSize(1, 1);
        if (contender >= 0)
            option->icon = markerPixmap(contender, QApplication::palette(), option->widget->devicePixelRatioF());
    }
};

} // namespace

DataTable::DataTable(QWidget* parent) : QTableView(parent), m_model(new TableModel(this))
{
    setModel(m_model);
    setItemDelegate(new MarkerDelegate(this));
    setShowGrid(false);
    setAlternatingRowColors(true);
    setTabKeyNavigation(false);
    setSelectionBehavior(SelectRows);
    setSelectionMode(SingleSelection);
    setHorizontalScrollMode(ScrollPerPixel);
    verticalHeader()->hide();
    verticalHeader()->setDefaultSectionSize(oneLineHeight);
    horizontalHeader()->setFixedHeight(oneLineHeight + 1);
    horizontalHeader()->setHighlightSections(false);
    horizontalHeader()->setSortIndicator(-1, Qt::AscendingOrder);
    setSortingEnabled(true);
    connect(this, &QTableView::activated, this, [this](const QModelIndex& index) { activateRow(index.row()); });
}

void DataTable::setTable(Table table)
{
    setAccessibleName(table.title);
    m_model->setTable(std::move(table));
    m_columnsStale = true;
    fitHeight();
}

void DataTable::fitHeight()
{
    constexpr int scrollBarHeight = 10;
    const bool scrollsSideways = horizontalHeader()->length() > viewport()->width();
    setFixedHeight(horizontalHeader()->height() +
                   verticalHeader()->defaultSectionSize() * std::min(m_model->rowCount(), m_mostVisibleRows) +
                   2 * frameWidth() + 2 + (scrollsSideways ? scrollBarHeight : 0));
}

void DataTable::fitColumns()
{
    constexpr int padding = 22;
    constexpr int markerWidth = 20;
    constexpr int sortArrowWidth = 4;
    constexpr std::size_t sampledRows = 60;
    QFont strong = font();
    strong.setWeight(QFont::DemiBold);
    const QFontMetrics cellMetrics(strong);
    const QFontMetrics titleMetrics = horizontalHeader()->fontMetrics();
    // Where room is short, the titles take two lines, then the cells too, and only then does the table scroll sideways.
    std::vector<int> widths;
    int spare = 0;
    int wrapped = 0;
    for (; wrapped <= 2; ++wrapped) {
        widths.clear();
        for (std::size_t column = 0; column < table().columns.size(); ++column) {
            const QString& title = table().columns[column].title;
            int width = sortArrowWidth +
                        (wrapped > 0 ? widthOnTwoLines(title, titleMetrics) : titleMetrics.horizontalAdvance(title));
            for (std::size_t row = 0; row < std::min(table().rows.size(), sampledRows); ++row) {
                const Cell& cell = table().rows[row].cells[column];
                const int text =
                    wrapped > 1 ? widthOnTwoLines(cell.text, cellMetrics) : cellMetrics.horizontalAdvance(cell.text);
                width = std::max(width, text + (cell.contender >= 0 ? markerWidth : 0));
            }
            widths.push_back(width + padding);
        }
        spare = viewport()->width() - std::accumulate(widths.begin(), widths.end(), 0);
        if (spare >= 0)
            break;
    }
    horizontalHeader()->setFixedHeight((wrapped > 0 ? twoLinesHeight : oneLineHeight) + 1);
    verticalHeader()->setDefaultSectionSize(wrapped > 1 ? twoLinesHeight : oneLineHeight);
    setWordWrap(wrapped > 1);
    updateGeometries();
    // A whole paragraph is cut short; its row's details have all of it.
    constexpr int narrowestCut = 260;
    for (; spare < 0 && !widths.empty() && std::ranges::max(widths) > narrowestCut; ++spare)
        --*std::ranges::max_element(widths);
    const auto count = static_cast<int>(widths.size());
    for (int column = 0; column < count; ++column)
        setColumnWidth(column, widths[column] + std::max(0, spare / count + (column == 0 ? spare % count : 0)));
    fitHeight();
}

void DataTable::resizeEvent(QResizeEvent* event)
{
    QTableView::resizeEvent(event);
    m_columnsStale = m_columnsStale || event->size().width() != event->oldSize().width();
}

void DataTable::paintEvent(QPaintEvent* event)
{
    // Measured only when seen: most tables lie below the fold while a slider moves.
    if (std::exchange(m_columnsStale, false))
        fitColumns();
    QTableView::paintEvent(event);
}

void DataTable::activateRow(int row)
{
    const Row chosen = table().rows.at(row);
    if (chosen.action)
        emit studyEditRequested(QString(table().actionLabel), chosen.action);
    else if (chosen.details)
        showDetails(chosen.details(), this);
}

void DataTable::keyPressEvent(QKeyEvent* event)
{
    if (event->matches(QKeySequence::Copy))
        QApplication::clipboard()->setText(clipboardText(table()));
    else
        QTableView::keyPressEvent(event);
}

void DataTable::contextMenuEvent(QContextMenuEvent* event)
{
    auto* menu = new QMenu(this);
    menu->setAttribute(Qt::WA_DeleteOnClose);
    if (currentIndex().isValid()) {
        const Row row = table().rows.at(currentIndex().row());
        if (const QString label = table().actionLabel; row.action)
            menu->addAction(label, this, [this, label, row] { emit studyEditRequested(label, row.action); });
        if (row.details)
            menu->addAction("&Details…", this, [this, row] { showDetails(row.details(), this); });
        menu->addSeparator();
    }
    menu->addAction("&Copy table", this, [this] { QApplication::clipboard()->setText(clipboardText(table())); });
    menu->addAction("&Save table…", this, &DataTable::askAndSave);
    menu->popup(event->globalPos());
}

void DataTable::askAndSave()
{
    const QString path = QFileDialog::getSaveFileName(this, "Save table", table().id + ".csv", "Tables (*.csv *.xlsx)");
    try {
        if (!path.isEmpty())
            saveTable(table(), path);
    } catch (const InputError& error) {
        showProblem(this, "Save table", error.message());
    }
}

} // namespace steelyard
