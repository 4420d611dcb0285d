// A step of the build: packs a folder of result files into one. Usage: steelyard-pack FOLDER FILE

#include "core/base/files.h"
#include "core/base/input_error.h"
#include "core/results/packed_results.h"

#include <QFile>

#include <iostream>

using namespace steelyard;

int main(int argc, char** argv)
{
    try {
        if (argc != 3)
            throw InputError("Usage: steelyard-pack FOLDER FILE");
        const ResultSet set = resultSetFromFolder(QFile::decodeName(argv[1]));
        const QByteArray packed = packResults(set);
        if (unpackResults(packed) != set)
            throw InputError("packing lost a field; see core/results/packed_results.cpp");
        writeFileAtomically(QFile::decodeName(argv[2]), packed);
    } catch (const InputError& error) {
        std::cerr << "steelyard-pack: " << error.message().toStdString() << '\n';
        return 1;
    }
    return 0;
}
