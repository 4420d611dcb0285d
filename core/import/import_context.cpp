#include "core/import/import_context.h"

#include "core/base/input_error.h"
#include "core/base/text.h"
#include "core/catalog/catalog.h"

#include <QDir>

namespace steelyard
{
namespace
{

constexpr int mostWarningsPerFile = 100;

} // namespace

ImportContext::ImportContext(const Catalog& catalog, const ImportOptions& options)
    : m_catalog(catalog), m_options(options)
{
}

void ImportContext::resolveNames(Result& result)
{
    Executor& executor = result.executor;
    if (executor.device.isEmpty() && !executor.deviceName.isEmpty()) {
        const DeviceMatch& match = matchDevice(executor.deviceName);
        if (const Device* device = m_catalog.device(match.id()))
            executor.device = device->gpuId();
        else if (match.kind == DeviceMatch::Kind::Mixed)
            result.invalidate("The system mixes several kinds of GPU, so no figure per GPU is meaningful.");
        else
            warnOfDeviceName(executor.deviceName, match);
    }
    result.model = modelId(result.model);
    if (result.workload.isEmpty() && result.category == Category::Inference)
        result.workload = describeServingWorkload(result, m_catalog);
    if (result.workload.isEmpty() && result.training)
        result.workload = describeTrainingWorkload(result, m_catalog);
    if (result.provenance.file.isEmpty())
        result.provenance.file = m_path;
}

void ImportContext::add(Result result)
{
    resolveNames(result);
    addUnchanged(std::move(result));
}

void ImportContext::add(Result result, Result inContext)
{
    if (inContext != result) {
        resolveNames(inContext);
        m_findings.inContext.emplace(m_findings.found.results.size(), std::move(inContext));
    }
    add(std::move(result));
}

void ImportContext::addUnchanged(Result result)
{
    m_findings.found.results.push_back(std::move(result));
    constexpr std::size_t resultsPerTick = 2048;
    if (m_tick && m_findings.found.results.size() % resultsPerTick == 0)
        m_tick();
}

void ImportContext::add(Price price)
{
    if (price.device.isEmpty() && !price.deviceName.isEmpty()) {
        const DeviceMatch& match = matchDevice(price.deviceName);
        if (const Device* device = m_catalog.device(match.id()))
            price.device = device->gpuId();
        else
            warnOfDeviceName(price.deviceName, match);
    }
    m_findings.found.prices.push_back(std::move(price));
}

void ImportContext::warnOfDeviceName(const QString& name, const DeviceMatch& match)
{
    if (m_namesWarnedOf.contains(name))
        return;
    m_namesWarnedOf.insert(name);
    QStringList choices;
    for (const QString& id : match.candidates)
        choices << m_catalog.deviceName(id);
    if (choices.isEmpty())
        warn({}, QString("the catalogue has no device called \"%1\"").arg(name.left(120)));
    else
        warn({}, QString("\"%1\" does not say which device it is; it may be the %2")
                     .arg(name.left(120), joinInWords(choices, "or")));
}

void ImportContext::warn(const QString& place, const QString& cause)
{
    if (m_findings.warnings.size() < mostWarningsPerFile)
        m_findings.warnings << InputError(m_path, place, cause).message();
    else
        ++m_warningsLeftOut;
}

void ImportContext::skip(const QString& reason)
{
    throw NotAResult{reason};
}

void ImportContext::forEach(const std::vector<Record>& records, const std::function<void(const Record&)>& read)
{
    std::optional<InputError> firstError;
    bool anyRead = false;
    for (const Record& record : records) {
        try {
            read(record);
            // If the first record is a result, so are the others, and moving them all to a larger vector is slow.
            if (!std::exchange(anyRead, true) && m_findings.found.results.size() == 1)
                m_findings.found.results.reserve(records.size());
        } catch (const InputError& error) {
            const QString place = error.place().isEmpty() ? record.place() : error.place();
            warn(place, error.cause() + "; left out");
            ++m_findings.rowsLeftOut;
            if (!firstError)
                firstError = InputError(error.file(), place, error.cause());
        }
    }
    if (firstError && !anyRead)
        throw InputError(*firstError);
}

const DeviceMatch& ImportContext::matchDevice(const QString& name)
{
    const auto [entry, isNew] = m_devices.try_emplace(name);
    constexpr qsizetype longestName = 500;
    if (isNew && name.size() <= longestName)
        entry->second = m_catalog.matchDevice(name);
    return entry->second;
}

QString ImportContext::modelId(const QString& name)
{
    if (name.isEmpty())
        return {};
    QString& id = m_models[name];
    if (id.isEmpty())
        id = m_catalog.model(name) ? name : m_catalog.matchModel(name);
    if (id.isEmpty())
        id = name;
    return id;
}

QString ImportContext::absolutePath(const QString& relativePath) const
{
    return QDir::cleanPath(QDir(m_folder).filePath(relativePath));
}

std::shared_ptr<const Document> ImportContext::sibling(const QString& relativePath)
{
    const QString path = absolutePath(relativePath);
    if (m_folder.isEmpty() || !QFileInfo(path).isFile())
        return nullptr;
    m_findings.siblings << path;
    if (const auto known = m_smallSiblings.find(path); known != m_smallSiblings.end())
        return known->second;
    auto document = std::make_shared<const Document>(Document::fromFile(path));
    // Many results share one system file. Logs are read once, and would fill the memory.
    constexpr qsizetype smallBytes = 16 << 10;
    if (document->utf8().size() <= smallBytes)
        m_smallSiblings.emplace(path, document);
    return document;
}

QStringList ImportContext::filesIn(const QString& relativeFolder) const
{
    return m_folder.isEmpty() ? QStringList() : QDir(absolutePath(relativeFolder)).entryList(QDir::Files, QDir::Name);
}

void ImportContext::claim(const QString& relativePath)
{
    if (!m_folder.isEmpty())
        m_findings.claimed << absolutePath(relativePath);
}

bool ImportContext::isInBatch(const QString& relativePath) const
{
    return !m_folder.isEmpty() && m_batchPaths.contains(absolutePath(relativePath));
}

void ImportContext::skipIfRepeatedIn(const QString& relativePath, bool (*holdsTheRun)(const Document&))
{
    if (!isInBatch(relativePath) || absolutePath(relativePath) == absolutePath(QFileInfo(m_path).fileName()))
        return;
    if (const auto other = sibling(relativePath); other && holdsTheRun(*other))
        throw NotAResult{"holds the same run as " + relativePath + ", which is read in its place", true};
}

void ImportContext::beginFile(const QString& path, Origin origin, std::function<void()> tick)
{
    m_path = path;
    m_origin = origin;
    m_folder = origin == Origin::Pasted ? QString() : QFileInfo(path).absolutePath();
    m_tick = std::move(tick);
    m_findings = {};
    m_namesWarnedOf.clear();
    m_warningsLeftOut = 0;
}

ImportContext::FileFindings ImportContext::endFile()
{
    if (m_warningsLeftOut > 0)
        m_findings.warnings
            << InputError(m_path, {}, "and " + formatCount(m_warningsLeftOut, "more warning")).message();
    return std::exchange(m_findings, {});
}

} // namespace steelyard
