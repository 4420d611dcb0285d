#include "core/store/study_file.h"
#include "tests/app/window_driver.h"

#include <QDir>
#include <QRegularExpression>
#include <nlohmann/json.hpp>

using namespace steelyard;

class ExamplesTest : public QObject
{
    Q_OBJECT

private slots:
    void windowCommandAndPdfAgree_data()
    {
        QTest::addColumn<QString>("file");
        for (const QString& file : QDir(":/examples").entryList(QDir::Files))
            QTest::newRow(qPrintable(file)) << file;
    }

    void windowCommandAndPdfAgree()
    {
        QFETCH(QString, file);
        const QString path = testing::sourcePath("resources/examples/" + file);
        const Json json =
            parseJson(testing::runSteelyard(QString("compare \"%1\" --format json").arg(path)).out.toUtf8(), file);
        const QString verdict = QString::fromStdString(json.at("verdict").at("text").get<std::string>());

        testing::WindowDriver user;
        user.window.session().open(":/examples/" + file);
        user.settle();
        QVERIFY(verdict.startsWith(user.textOf("headline")));
        QCOMPARE(verdictOf(user.answer()).text(), verdict);

        const QString pdf = testing::scratchPath(file + ".pdf");
        QCOMPARE(testing::runSteelyard(QString("report \"%1\" --sections all -o %2").arg(path, pdf)).status, 0);
        // Lines may break after a hyphen or a slash.
        const QString text = testing::pdfText(pdf);
        const Verdict worded = verdictOf(user.answer());
        for (const QString& part : QStringList{worded.headline} + worded.details)
            VERIFY_CONTAINS(QString(text).remove(u' '), QString(part).remove(u' '));
        QVERIFY(!text.contains(QRegularExpression("\\b(nan|inf)\\b|%\\d\\b")));
        const QStringList images = testing::runProgram("pdfimages", {"-list", pdf}).out.trimmed().split(u'\n');
        QCOMPARE(images.size(), 2); // the header alone
    }

    /// After a change to the estimator or the evidence, the notes may need new figures.
    void theNotesQuoteWhatUsersGet_data()
    {
        QTest::addColumn<QString>("file");
        QTest::addColumn<QString>("command");
        QTest::addColumn<QStringList>("figures");
        QTest::newRow("Mixtral") << "06-mixtral" << "claims" << QStringList{"0.71", "0.77", "0.98"};
        QTest::newRow("Llama 3") << "07-llama-3-by-precision" << "claims" << QStringList{"1.56", "1.71", "0.64"};
        QTest::newRow("scores") << "08-three-scores" << "scores" << QStringList{" 82", " 92"};
        QTest::newRow("value") << "09-value-table" << "value" << QStringList{"$0.00157", "$0.00323", "1,400"};
        QTest::newRow("MI455X") << "10-mi455x-b300" << "claims" << QStringList{"1.98", "1.16 to 3.19"};
    }

    void theNotesQuoteWhatUsersGet()
    {
        QFETCH(QString, file);
        QFETCH(QString, command);
        QFETCH(QStringList, figures);
        const QString path = testing::sourcePath("resources/examples/" + file + ".steelyard");
        const QString printed =
            testing::runProgram("env", {"-u", "STEELYARD_BUNDLE", testing::binaryPath("bin/steelyard"), command, path})
                .out;
        for (const QString& figure : figures) {
            VERIFY_CONTAINS(readStudyFile(path).study.view.notes, figure);
            VERIFY_CONTAINS(printed, figure);
        }
    }
};

STEELYARD_TEST(ExamplesTest);
#include "tst_examples.moc"
