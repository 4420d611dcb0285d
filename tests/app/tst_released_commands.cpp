#include "tests/app/window_driver.h"

#include <QtConcurrent>
#include <nlohmann/json.hpp>

using namespace steelyard;

/// tests/contract/VERSION.json holds commands as that release answered them: each one's exit status, the figures that
/// come straight from published results, and for each kind of command the type of every JSON field.
class ReleasedCommandsTest : public QObject
{
    Q_OBJECT

    /// Paths are written as in jq: ".contenders[].cost".
    static void addFields(const Json& value, const std::string& path, std::set<std::string>& fields)
    {
        if (value.is_structured()) {
            for (const auto& [key, child] : value.items())
                addFields(child,
                          std::string(path)
                              .append(value.is_array() ? "[]" : ".")
                              .append(value.is_array() ? std::string() : key),
                          fields);
        }
        fields.insert(path + ": " + value.type_name());
    }

private slots:
    void everyCommandStillAnswers_data()
    {
        QTest::addColumn<QString>("path");
        const QFileInfoList files = QDir(testing::sourcePath("tests/contract")).entryInfoList({"*.json"});
        QVERIFY(!files.isEmpty());
        for (const QFileInfo& file : files)
            QTest::newRow(qPrintable(file.completeBaseName())) << file.filePath();
    }

    void everyCommandStillAnswers()
    {
        QFETCH(QString, path);
        const Json recorded = parseJson(testing::readWholeFile(path), path);
        QStringList lines;
        for (const Json& command : recorded.at("commands"))
            lines << QString::fromStdString(command.at("line").get<std::string>()) + " --format json";
        const auto runs = QtConcurrent::blockingMapped(lines, testing::runSteelyard);

        std::map<std::string, std::set<std::string>> fields;
        for (qsizetype index = 0; index < lines.size(); ++index) {
            const Json& command = recorded.at("commands").at(index);
            QVERIFY2(command.at("status") == runs[index].status, qPrintable(lines[index] + ": " + runs[index].err));
            if (runs[index].status != 0)
                continue;
            const Json answer = parseJson(runs[index].out.toUtf8(), lines[index]);
            addFields(answer, {}, fields[lines[index].section(u' ', 0, 0).toStdString()]);
            for (const auto& [pointer, figure] : command.at("figures").items()) {
                const double now = answer.value(Json::json_pointer(pointer), 0.0);
                QVERIFY2(std::abs(now / figure.get<double>() - 1) < 1e-4,
                         qPrintable(lines[index] + ": " + QString::fromStdString(pointer)));
            }
        }
        // There is one curve, and so one count of replicas. No engine runs a batch of 4,096 by default.
        const std::set<std::string> neverApply{".pools[].replicas_by_estimate", ".context_map[].batch_4096",
                                               ".price_map[].batch_4096"};
        QStringList lost;
        for (const auto& [command, names] : recorded.at("fields").items()) {
            for (const std::string name : names) {
                const std::string field = name.substr(0, name.find(':'));
                if (!fields[command].contains(neverApply.contains(field) ? field + ": null" : name))
                    lost << QString::fromStdString(command) + u' ' + QString::fromStdString(name);
            }
        }
        QVERIFY2(lost.isEmpty(), qPrintable(lost.join(u'\n')));
    }
};

STEELYARD_TEST(ReleasedCommandsTest);
#include "tst_released_commands.moc"
