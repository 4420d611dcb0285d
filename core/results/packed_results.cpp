#include "core/results/packed_results.h"

#include "core/results/result_fields.h"

#include <QDataStream>
#include <QIODevice>
#include <QMap>
#include <nlohmann/json.hpp>

#include <bitset>

namespace steelyard
{
namespace
{

/// A bit for each field of `visitPackedFields`.
using ChangedFields = std::bitset<64>;

struct FieldPacker {
    QDataStream& stream;

    void operator()(const auto& value) const { stream << value; }
    void operator()(const Date& date) const { stream << date.year << date.month << date.day; }
    void operator()(const TrainingSetup& setup) const { stream << jsonText(toJson(setup), -1); }

    template <typename Value>
    void operator()(const std::optional<Value>& value) const
    {
        stream << value.has_value();
        if (value)
            (*this)(*value);
    }

    void operator()(const std::map<QString, QString>& details) const { stream << QMap(details); }
    /// Only the names. The values differ in every row, and follow its fields.
    void operator()(const Metrics& metrics) const { stream << QMap(metrics).keys(); }
};

struct FieldUnpacker {
    QDataStream& stream;

    template <typename Value>
    Value next() const
    {
        Value value{};
        (*this)(value);
        return value;
    }

    void operator()(auto& value) const { stream >> value; }
    void operator()(Date& date) const { stream >> date.year >> date.month >> date.day; }

    void operator()(TrainingSetup& setup) const
    {
        setup = trainingSetupFromJson(JsonFields(parseJson(next<QByteArray>(), {}), {}));
    }

    template <typename Value>
    void operator()(std::optional<Value>& value) const
    {
        value = next<bool>() ? std::optional(next<Value>()) : std::nullopt;
    }

    void operator()(std::map<QString, QString>& details) const { details = next<QMap<QString, QString>>().toStdMap(); }

    void operator()(Metrics& metrics) const
    {
        metrics.clear();
        for (const QString& name : next<QStringList>())
            metrics.emplace_hint(metrics.end(), name, 0);
    }
};

/// Calls `visit` with each field's index and the field.
void visitPackedFields(auto& result, const auto& visit)
{
    std::size_t index = 0;
    visitResultFields(result,
                      [&](const char* /*key*/, auto& value, const auto&... /*names*/) { visit(index++, value); });
    visit(index++, result.training);
    visit(index++, result.notes);
    visit(index++, result.details);
    visit(index, result.metrics);
}

} // namespace

QByteArray packResults(const ResultSet& set)
{
    QByteArray packed;
    QDataStream stream(&packed, QIODevice::WriteOnly);
    stream << jsonText(toJson(ResultSet{.prices = set.prices}), -1) << static_cast<quint64>(set.results.size());
    std::array<QByteArray, ChangedFields().size()> previous;
    for (const Result& result : set.results) {
        ChangedFields changed;
        QByteArray changes;
        visitPackedFields(result, [&](std::size_t index, const auto& value) {
            QByteArray bytes;
            QDataStream field(&bytes, QIODevice::WriteOnly);
            FieldPacker{field}(value);
            changed.set(index, std::exchange(previous.at(index), bytes) != bytes);
            changes += changed[index] ? bytes : QByteArray();
        });
        stream << static_cast<quint64>(changed.to_ullong());
        stream.writeRawData(changes.constData(), static_cast<int>(changes.size()));
        for (const auto& [name, value] : result.metrics)
            stream << value;
    }
    return packed;
}

ResultSet unpackResults(const QByteArray& packed)
{
    QDataStream stream(packed);
    const FieldUnpacker unpack{stream};
    ResultSet set = resultSetFromJson(JsonFields(parseJson(unpack.next<QByteArray>(), {}), {}));
    const auto count = unpack.next<quint64>();
    set.results.reserve(count);
    for (Result result; set.results.size() < count; set.results.push_back(result)) {
        const ChangedFields changed(unpack.next<quint64>());
        visitPackedFields(result, [&](std::size_t index, auto& value) {
            if (changed[index])
                unpack(value);
        });
        for (auto& [name, value] : result.metrics)
            stream >> value;
    }
    return set;
}

} // namespace steelyard
