#include "conv/Passes.h"

#include "conv/Legalize.h"
#include "conv/LegalizePooling.h"
#include "conv/TransposeConvFilter.h"
#include "support/TransformPass.h"

using namespace mlir;

namespace faltung::conv {
namespace {

void registerRewrite(const Rewrite &rewrite, const std::function<bool(const Layer &)> &applies) {
  registerTransform(rewrite.flag, rewrite.summary, [=](ModuleOp module) -> LogicalResult {
    return applyRewrites(module, [&](const Layer &layer) {
      return applies(layer) ? std::optional(rewrite) : std::nullopt;
    });
  });
}

/// A pass with one option, which `Description::run` gets as text.
template <typename Description>
struct PassWithOption : PassWrapper<PassWithOption<Description>, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PassWithOption)

  PassWithOption() = default;
  PassWithOption(const PassWithOption &other) : PassWithOption::PassWrapper(other) {}

  StringRef getArgument() const override { return Description::flag; }
  StringRef getDescription() const override { return Description::summary; }

  void runOnOperation() override {
    if (failed(Description::run(this->getOperation(), option.getValue())))
      this->signalPassFailure();
  }

  Pass::Option<std::string> option{*this, Description::option, llvm::cl::desc(Description::help)};
};

struct LegalizeConvolutions {
  static constexpr StringLiteral flag = "legalize-convolutions", option = "profile";
  static constexpr StringLiteral summary = "Rewrites convolutions and pooling for a profile";
  static constexpr StringLiteral help = "A built-in profile's name, or a JSON file";

  static LogicalResult run(ModuleOp module, StringRef name) {
    llvm::Expected<Profile> profile = loadProfile(name);
    if (!profile)
      return emitError(module.getLoc(), toString(profile.takeError()));
    return legalize(module, *profile);
  }
};

struct ChangeLayouts {
  static constexpr StringLiteral flag = "change-layouts", option = "to";
  static constexpr StringLiteral summary = "Transposes the operands and results of convolutions";
  static constexpr StringLiteral help =
      "The layouts of input, filter and output, such as NHWC,OHWI,NHWC; _ keeps one as it is";

  static LogicalResult run(ModuleOp module, StringRef text) {
    SmallVector<StringRef, 3> names;
    text.split(names, ',');
    Layouts layouts;
    if (names.size() == 3)
      layouts = {parseActivationLayout(names[0]), parseFilterLayout(names[1]),
                 parseActivationLayout(names[2])};
    SmallVector<int64_t, 3> ranks;
    auto noteRank = [&](const auto &layout) {
      if (layout)
        ranks.push_back(std::ssize(layout->spatial));
    };
    noteRank(layouts.input);
    noteRank(layouts.filter);
    noteRank(layouts.output);
    if (ranks.empty() || std::ssize(ranks) + llvm::count(names, "_") != 3 ||
        !llvm::all_equal(ranks))
      return emitError(module.getLoc()) << "`to` must be three layouts of one rank, such as "
                                           "NHWC,OHWI,NHWC or _,DHWIO,_, but is '"
                                        << text << "'";
    return applyRewrites(module, [&](const Layer &layer) {
      bool applies = layer.spatialRank() == ranks.front() && !layouts.describes(layer);
      return applies ? std::optional(changeLayouts(layouts)) : std::nullopt;
    });
  }
};

struct LegalizePooling {
  static constexpr StringLiteral flag = "legalize-pooling", option = "to";
  static constexpr StringLiteral summary = "Brings pooling to one rank and layout";
  static constexpr StringLiteral help = "The layout, such as NHWC";

  static LogicalResult run(ModuleOp module, StringRef text) {
    auto layout = parseActivationLayout(text);
    if (!layout || layout->spatial.empty())
      return emitError(module.getLoc())
             << "`to` must be a layout such as NHWC, but is '" << text << "'";
    return legalizePooling(module, *layout);
  }
};

struct TransposeConvFilter {
  static constexpr StringLiteral flag = "transpose-conv-filter", option = "to";
  static constexpr StringLiteral summary = "Changes the filter order of Linalg's NHWC convolutions";
  static constexpr StringLiteral help = "hwcf or fhwc";

  static LogicalResult run(ModuleOp module, StringRef text) {
    if (text != "hwcf" && text != "fhwc")
      return emitError(module.getLoc()) << "`to` must be hwcf or fhwc, but is '" << text << "'";
    transposeConvFilter(module, text == "hwcf" ? LinalgFilterOrder::Hwcf : LinalgFilterOrder::Fhwc);
    return success();
  }
};

} // namespace

void registerPasses() {
  for (Features feature : llvm::make_second_range(featureNames()))
    registerRewrite(removeFirstOf(feature),
                    [=](const Layer &layer) { return any(featuresOf(layer) & feature); });
  registerRewrite(foldEmpty(), &Layer::isEmpty);
  registerRewrite(splitOuterAxis(), [](const Layer &layer) { return layer.spatialRank() > 2; });
  registerRewrite(framesToBatch(), [](const Layer &layer) {
    return layer.spatialRank() > 2 && layer.window.front().inputDilation == 1;
  });
  registerRewrite(splitOuterPhases(), [](const Layer &layer) {
    return layer.spatialRank() > 2 && layer.window.front().inputDilation != 1;
  });
  registerRewrite(stackOuterTaps(), [](const Layer &layer) {
    return layer.spatialRank() > 2 && hasStackableTaps(layer);
  });
  registerRewrite(addUnitAxis(), [](const Layer &layer) { return layer.spatialRank() < 2; });
  registerRewrite(patchesToMatmul(), hasDisjointPatches);
  registerRewrite(im2col(), [](const Layer &) { return true; });
  PassRegistration<PassWithOption<LegalizeConvolutions>>();
  PassRegistration<PassWithOption<ChangeLayouts>>();
  PassRegistration<PassWithOption<LegalizePooling>>();
  PassRegistration<PassWithOption<TransposeConvFilter>>();
}

} // namespace faltung::conv
