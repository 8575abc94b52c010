// Times plans on this machine, and fits the cost model to them. See docs/targets.md.
#include "Fit.h"
#include "Specimen.h"
#include "targets/cpu/planning/ChoosePlan.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

#include <map>
#include <random>
#include <set>

using namespace faltung;
using namespace faltung::fit;
using llvm::formatv;
using runtime::Error;
namespace cl = llvm::cl;

namespace {

/// The planner's own choice, and then its choices under other costs, and for more cores.
std::vector<cpu::ConvPlan> drawPlans(const cpu::ConvProblem &problem,
                                     const cpu::CpuDescription &host, size_t count, uint64_t seed) {
  std::mt19937_64 random(seed);
  std::vector<cpu::ConvPlan> plans;
  cpu::CpuDescription cpu = host;
  for (size_t tries = 0; plans.size() < count && tries < 4 * count; ++tries) {
    auto listed = cpu::listPlans(problem, cpu);
    cpu::ConvPlan best =
        llvm::min_element(listed, [](auto &a, auto &b) { return a.cycles < b.cycles; })->plan;
    if (!llvm::is_contained(plans, best))
      plans.push_back(best);
    cpu.costs = perturbCosts(host.costs, random());
    cpu.cores = host.cores << random() % 3;
  }
  return plans;
}

/// Prints a line of seconds, layer and plan for each trial.
void measure(llvm::ArrayRef<std::string> layers, size_t count, double seconds, uint64_t seed) {
  for (llvm::StringRef layer : layers) {
    Specimen specimen(layer);
    std::vector<cpu::ConvPlan> plans =
        drawPlans(specimen.problem(), specimen.machine(), count, seed);
    for (auto [plan, took] : llvm::zip_equal(plans, specimen.time(plans, seconds)))
      llvm::outs() << formatv("{0:e4}\t{1}\t{2}\n", took, layer, specimen.printPlan(plan));
    llvm::outs().flush();
  }
}

void fitAndPrint(const std::string &path) {
  std::map<std::string, std::map<std::string, double>> fastest;
  auto file = runtime::InputFile::open(path);
  for (llvm::StringRef line : llvm::split(llvm::StringRef(file->bytes()).trim(), '\n')) {
    auto [number, rest] = line.split('\t');
    auto [layer, plan] = rest.split('\t');
    double seconds = 0;
    if (number.getAsDouble(seconds) || !(seconds > 0))
      throw Error(path + " has a line that is not a time, a layer and a plan: " + line.str());
    double &known = fastest[layer.str()].try_emplace(plan.trim().str(), seconds).first->second;
    known = std::min(known, seconds);
  }
  std::vector<std::unique_ptr<Specimen>> specimens;
  std::vector<Trials> layers;
  for (const auto &[layer, times] : fastest) {
    Specimen &specimen = *specimens.emplace_back(std::make_unique<Specimen>(layer));
    layers.push_back({.problem = specimen.problem(), .cpu = specimen.machine()});
    for (const auto &[plan, seconds] : times)
      layers.back().seconds.emplace_back(specimen.parsePlan(plan), seconds);
  }

  cpu::CpuDescription host = *cpu::findCpu("native");
  cpu::CoreCosts fitted = fitCosts(layers, host.costs);
  llvm::outs() << "// The time of the chosen plan over the fastest, with the present costs and "
                  "with these:\n";
  for (auto [name, layer] : llvm::zip_equal(llvm::make_first_range(fastest), layers))
    llvm::outs() << formatv("//   {0:f3} {1:f3} {2}\n", findRegret(layer, host.costs),
                            findRegret(layer, fitted), name);
  llvm::outs() << "constexpr CoreCosts " << host.llvmTuning << " = {\n";
  for (auto [name, member] : cpu::getCostFields())
    llvm::outs() << "    ." << name << llvm::format(" = %.3g,\n", fitted.*member);
  llvm::outs() << "};\n";
}

} // namespace

int main(int argc, char **argv) {
  cl::SubCommand measuring("measure", "Time plans, and print a line for each");
  cl::list<std::string> given(cl::Positional, cl::desc("[LAYER...]"), cl::sub(measuring));
  cl::opt<unsigned> plans("plans", cl::init(12), cl::desc("For each layer"), cl::sub(measuring));
  cl::opt<double> seconds("seconds", cl::init(0.2), cl::desc("For each plan"), cl::sub(measuring));
  cl::opt<uint64_t> seed("seed", cl::desc("Another one draws other plans"), cl::sub(measuring));
  cl::opt<unsigned> cores("cores", cl::desc("To plan for and run on; by default, all"),
                          cl::sub(measuring));
  cl::SubCommand fitting("costs", "Print the costs that fit such lines best");
  cl::opt<std::string> path(cl::Positional, cl::Required, cl::desc("TIMES"), cl::sub(fitting));
  cl::ParseCommandLineOptions(argc, argv, "Fits the CPU planner's costs to this machine\n");
  try {
    // A copy, since the linker resets all options.
    std::vector<std::string> layers(given.begin(), given.end());
    if (layers.empty())
      layers = {getUsualLayers().begin(), getUsualLayers().end()};
    if (cores > 0)
      for (std::string &layer : layers)
        layer += " cores=" + llvm::utostr(cores);
    if (measuring)
      measure(layers, std::max<size_t>(plans, 1), seconds, seed);
    else if (fitting)
      fitAndPrint(path);
    else
      throw Error("give 'measure' or 'costs'");
  } catch (const std::exception &error) {
    llvm::errs() << "error: " << error.what() << "\n";
    return 1;
  }
}
