#include "graph/Expand.h"

using namespace mlir;

namespace faltung::graph {

bool isExpanded(OperationName op) {
  return llvm::is_contained<StringRef>({"batch_norm_grad",
                                        "batch_norm_inference",
                                        "batch_norm_training",
                                        "complex",
                                        "composite",
                                        "conj",
                                        "constant_like",
                                        "digamma",
                                        "get_tuple_element",
                                        "imag",
                                        "is_inf",
                                        "is_neg_inf",
                                        "is_pos_inf",
                                        "lgamma",
                                        "map",
                                        "mesh",
                                        "optimization_barrier",
                                        "real",
                                        "reshard",
                                        "sharding_constraint",
                                        "sharding_group",
                                        "square",
                                        "tuple"},
                                       op.stripDialect());
}

} // namespace faltung::graph
