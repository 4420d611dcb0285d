#include "core/results/result_file.h"

#include "core/base/files.h"
#include "core/results/result_fields.h"

#include <QDir>
#include <nlohmann/json.hpp>

namespace steelyard
{
namespace
{

struct ResultFieldReader {
    const JsonFields& fields;

    void operator()(const char* key, QString& value) const { value = fields.text(key, value); }
    void operator()(const char* key, bool& value) const { value = fields.flag(key, value); }
    void operator()(const char* key, Date& value) const { value = fields.date(key, value); }

    void operator()(const char* key, std::optional<double>& value) const
    {
        if (const auto number = fields.number(key))
            value = number;
    }

    void operator()(const char* key, std::optional<int>& value) const
    {
        if (const auto number = fields.integer(key))
            value = number;
    }

    template <typename Value, typename Table>
    void operator()(const char* key, Value& value, const Table& table) const
    {
        if (const auto named = readNamed(fields, key, table)) {
            const auto known = *named;
            value = known;
        }
    }
};

struct ResultFieldWriter {
    Json& object;

    void operator()(const char* key, bool value) const { object[key] = value; }

    template <typename Value>
    void operator()(const char* key, const Value& value) const
    {
        object[key] = toJson(value);
    }

    template <typename Value, typename Enum, std::size_t Size>
    void operator()(const char* key, const Value& value, const NamedValues<Enum, Size>& table) const
    {
        const std::optional<Enum> known = value;
        object[key] = toJson(known ? idIn(table, *known) : QString());
    }
};

/// The bundle's short form of results that differ in concurrency and metrics alone. A point is its concurrency, then a
/// value for each of the metrics; its workload is the common one with the concurrency appended.
void readSweep(const JsonFields& sweep, const Result& common, ResultSet& set)
{
    const QStringList names = sweep.texts("metrics");
    for (const Json& point : sweep.json().at("points")) {
        Result& result = set.results.emplace_back(common);
        result.concurrency = point.at(0).get<int>();
        result.workload += QString::number(*result.concurrency);
        for (qsizetype index = 0; index < names.size(); ++index)
            result.metrics.emplace_hint(result.metrics.end(), names[index], point.at(index + 1).get<double>());
    }
}

void readResultGroup(const JsonFields& group, Result resultDefaults, Price priceDefaults, int depth, ResultSet& set,
                     bool isBundled)
{
    if (const auto defaults = group.object("defaults")) {
        resultDefaults = resultFromJson(*defaults, std::move(resultDefaults));
        priceDefaults = priceFromJson(*defaults, std::move(priceDefaults));
    }
    if (const auto sweep = isBundled ? group.object("sweep") : std::nullopt)
        readSweep(*sweep, resultDefaults, set);
    for (const JsonFields& row : group.objects("results"))
        set.results.push_back(resultFromJson(row, resultDefaults));
    for (const JsonFields& row : group.objects("prices")) {
        set.prices.push_back(priceFromJson(row, priceDefaults));
        if (const Price& price = set.prices.back(); !price.hasOneAmount())
            row.fail("usd_per_gpu_hour",
                     price.purchaseUsd ? QString("cannot stand beside purchase_usd") : QString("is missing"));
    }
    constexpr int deepestGroup = 8;
    if (depth == deepestGroup && group.has("groups"))
        group.fail("groups", QString("groups nest at most %1 deep").arg(deepestGroup));
    for (const JsonFields& inner : group.objects("groups"))
        readResultGroup(inner, resultDefaults, priceDefaults, depth + 1, set, isBundled);
}

} // namespace

void ResultSet::append(ResultSet other)
{
    std::ranges::move(other.results, std::back_inserter(results));
    std::ranges::move(other.prices, std::back_inserter(prices));
}

Result resultFromJson(const JsonFields& fields, Result defaults)
{
    Result result = std::move(defaults);
    visitResultFields(result, ResultFieldReader{fields});
    result.notes += fields.texts("notes");
    if (const auto setup = fields.object("training"))
        result.training = trainingSetupFromJson(*setup);
    if (const auto metrics = fields.object("metrics")) {
        for (auto entry = metrics->json().begin(); entry != metrics->json().end(); ++entry) {
            if (const auto value = metrics->number(entry.key().c_str()))
                result.metrics[QString::fromStdString(entry.key())] = *value;
        }
    }
    if (const auto details = fields.object("details")) {
        for (auto entry = details->json().begin(); entry != details->json().end(); ++entry)
            result.details[QString::fromStdString(entry.key())] = details->text(entry.key().c_str());
    }
    return result;
}

Json toJson(const Result& result)
{
    Json object = Json::object();
    visitResultFields(result, ResultFieldWriter{object});
    object["notes"] = toJson(result.notes);
    if (result.training)
        object["training"] = toJson(*result.training);
    Json& metrics = object["metrics"] = Json::object();
    for (const auto& [name, value] : result.metrics)
        metrics[name.toStdString()] = toJson(std::optional(value));
    Json& details = object["details"] = Json::object();
    for (const auto& [name, value] : result.details)
        details[name.toStdString()] = value.toStdString();
    return object;
}

ResultSet resultSetFromJson(const JsonFields& document)
{
    document.requireFormat("steelyard-results", resultSchemaVersion);
    ResultSet set;
    readResultGroup(document, {}, {}, 0, set, false);
    return set;
}

Json toJson(const ResultSet& set)
{
    Json document{{"format", "steelyard-results"}, {"schema_version", resultSchemaVersion}};
    Json& results = document["results"] = Json::array();
    for (const Result& result : set.results)
        results.push_back(toJson(result));
    Json& prices = document["prices"] = Json::array();
    for (const Price& price : set.prices)
        prices.push_back(toJson(price));
    return document;
}

ResultSet resultSetFromFolder(const QString& folder)
{
    ResultSet set;
    for (const QFileInfo& file : QDir(folder).entryInfoList({"*.json"}, QDir::Files, QDir::Name)) {
        const Json document = parseJson(readFile(file.filePath()), file.filePath());
        readResultGroup(JsonFields(document, file.filePath()), {}, {}, 0, set, true);
    }
    return set;
}

} // namespace steelyard
