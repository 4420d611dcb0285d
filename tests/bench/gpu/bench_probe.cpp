// The probe's figures beside those of the established tools, taken in turns so that both meet the same noise.
// Usage: bench_probe [ROUNDS [triad|read|gemm]]. It fails if a target is missed.
#include "gpu/backends/common/plugin_support.h"
#include "gpu/runtime/plugin_loader.h"
#include "gpu/runtime/random_data.h"
#include "gpu/runtime/text.h"
#include "gpu/suite/tests.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <iostream>

using namespace steelyard::gpu;

namespace
{

constexpr int gemmSize = 2048;

std::string outputOf(const std::string& command)
{
    std::string output;
    if (FILE* pipe = popen((command + " 2>/dev/null").c_str(), "r")) {
        for (int letter = std::fgetc(pipe); letter != EOF; letter = std::fgetc(pipe))
            output += static_cast<char>(letter);
        pclose(pipe);
    }
    return output;
}

/// The largest number that follows a colon on a line with `label`; zero if there is none.
double largestAfter(const std::string& output, const std::string& label)
{
    double largest = 0;
    std::istringstream lines(output);
    for (std::string line; std::getline(lines, line);) {
        if (line.find(label) != std::string::npos && line.find(':') != std::string::npos)
            largest = std::max(largest, std::strtod(line.c_str() + line.find(':') + 1, nullptr));
    }
    return largest;
}

/// The figure that the probe itself would report: its own test, under the quick suite's rules.
double probeFigure(DeviceSet& devices, const std::function<void(TestContext&)>& test, const std::string& workload,
                   const std::string& metric)
{
    Settings settings = quickSettings();
    settings.gemmSizes = {gemmSize};
    settings.timing.stopping.maxSeconds = 1;
    double figure = 0;
    TestContext context{devices, settings, [&](const Result& result) {
                            if (result.workload.ends_with(workload))
                                figure = result.metrics.at(metric);
                        }};
    test(context);
    return figure;
}

/// Runs in a process of its own, so that nothing that the backend sets can touch the library.
int bareGemm(const char* library)
{
    using Sgemm = void(const char*, const char*, const int*, const int*, const int*, const float*, const float*,
                       const int*, const float*, const int*, const float*, float*, const int*);
    auto* sgemm = steelyard::plugin::SharedLibrary({library}).find<Sgemm>("sgemm_");
    if (!sgemm)
        return 1;
    std::vector<float> a(gemmSize * gemmSize), b(a.size()), c(a.size());
    Random random(1);
    for (auto* matrix : {&a, &b})
        std::ranges::generate(*matrix, [&] { return float(random.normal()); });
    const float one = 1, zero = 0;
    std::vector<double> seconds;
    for (int call = 0; call < 9; ++call) {
        const auto start = std::chrono::steady_clock::now();
        sgemm("T", "N", &gemmSize, &gemmSize, &gemmSize, &one, a.data(), &gemmSize, b.data(), &gemmSize, &zero,
              c.data(), &gemmSize);
        if (call >= 2)
            seconds.push_back(std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
    }
    std::cout << "GFLOPS: " << 2e-9 * gemmSize * gemmSize * gemmSize / median(seconds) << '\n';
    return 0;
}

struct Rival {
    std::string name;
    std::function<double()> run;
    std::vector<double> figures;
};

/// The first entry is the probe. True unless it falls below `target` times the best of the others.
bool contest(const std::string& title, double target, int rounds, std::vector<Rival> entries)
{
    for (int round = 0; round < rounds; ++round) {
        for (Rival& entry : entries)
            entry.figures.push_back(entry.run());
    }
    std::cout << title << '\n';
    double best = 0;
    for (const Rival& entry : entries) {
        const double figure = median(entry.figures);
        const std::string range = text(" (", quantile(entry.figures, 0), " to ", quantile(entry.figures, 1), ")");
        std::cout << "  " << entry.name << ": " << (figure > 0 ? text(figure, range) : "not installed") << '\n';
        if (&entry != &entries.front())
            best = std::max(best, figure);
    }
    const double ratio = best > 0 ? median(entries.front().figures) / best : target;
    std::cout << (best > 0 ? text("  ratio ", ratio, ", target ", target, ratio < target ? ": MISSED\n" : ": met\n")
                           : "  skipped\n")
              << std::flush;
    return ratio >= target;
}

bool triadContest(DeviceSet& cpu, int rounds)
{
    const std::uint64_t bytes = 3 * std::max(quickSettings().streamBytes, 4 * cpu.first().info().last_cache_bytes);
    const std::string likwid = text("likwid-bench -t stream_mem_avx_fma -i 40 -w N:", bytes / 1000000,
                                    "MB:", cpu.first().info().compute_units);
    return contest(
        "CPU triad, GB/s", 0.95, rounds,
        {{"probe", [&] { return probeFigure(cpu, testMemory, "triad", "memory_bandwidth_gb_per_s"); }},
         {"likwid-bench stream_mem_avx_fma", [&] { return largestAfter(outputOf(likwid), "MByte/s") / 1e3; }}});
}

bool gemmContest(DeviceSet& cpu, int rounds)
{
    const auto bare = [&](const std::string& library) {
        const std::string command =
            text("env -u OPENBLAS_THREAD_TIMEOUT BLIS_NUM_THREADS=", cpu.first().info().compute_units, " /proc/",
                 getpid(), "/exe --bare ", library);
        return Rival{"bare " + library, [command] { return largestAfter(outputOf(command), "GFLOPS"); }};
    };
    const auto gemm = [](TestContext& context) { testGemm(context, SY_FP32); };
    return contest(text("CPU GEMM FP32 of size ", gemmSize, ", GFLOPS"), 0.97, rounds,
                   {{"probe", [&] { return 1e3 * probeFigure(cpu, gemm, "", "gemm_tflops"); }},
                    bare("libopenblas.so.0"),
                    bare("libblis.so.4")});
}

bool readContest(int rounds)
{
    DeviceSet openCl(loadPlugin(STEELYARD_PLUGINS "/opencl.so"), 0);
    return contest(
        "OpenCL read bandwidth, GB/s", 1, rounds,
        {{"probe", [&] { return probeFigure(openCl, testMemory, "read", "memory_bandwidth_gb_per_s"); }},
         {"clpeak, best vector width", [] { return largestAfter(outputOf("clpeak --global-bandwidth"), " float"); }}});
}

} // namespace

int main(int argc, char** argv)
try {
    if (argc == 3 && std::string(argv[1]) == "--bare")
        return bareGemm(argv[2]);
    const int rounds = argc > 1 ? std::max(std::stoi(argv[1]), 1) : 11;
    const auto wanted = [&](const std::string& name) { return argc < 3 || argv[2] == name; };
    DeviceSet cpu(loadPlugin(STEELYARD_PLUGINS "/cpu.so"), 0);
    bool met = !wanted("triad") || triadContest(cpu, rounds);
    met &= !wanted("gemm") || gemmContest(cpu, rounds);
    met &= !wanted("read") || readContest(rounds);
    return met ? 0 : 1;
} catch (const std::exception& error) {
    std::cerr << "bench_probe: " << error.what() << '\n';
    return 1;
}
