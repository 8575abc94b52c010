// Operands are multiplied from left to right. An axis is summed as soon as nothing later names it.
#include "onnx/import/ops/Einsum.h"

#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace faltung::stablehlo;

namespace faltung::onnx::reading {
namespace {

/// A letter, or for the axes of an ellipsis -1, -2, ... from its end.
using Labels = Shape;

struct Term {
  Tensor value;
  Labels labels;
};

int64_t axisWith(ArrayRef<int64_t> labels, int64_t label) {
  return llvm::find(labels, label) - labels.begin();
}

Labels parseLabels(const Node &node, StringRef text, int64_t ellipsisRank) {
  Labels labels;
  for (bool hadEllipsis = false; !text.empty();) {
    if (!hadEllipsis && text.consume_front("...")) {
      hadEllipsis = true;
      llvm::append_range(labels, axesBetween(-ellipsisRank, 0));
      continue;
    }
    if (!llvm::isAlpha(text.front()))
      node.fail("a term of the equation may have only letters and one ellipsis");
    labels.push_back(text.front());
    text = text.drop_front();
  }
  return labels;
}

/// Leaves one axis for each label.
Term takeDiagonals(Term term) {
  TensorBuilder &b = term.value.builder();
  for (int64_t axis = std::ssize(term.labels) - 1; axis > 0; --axis) {
    int64_t first = axisWith(term.labels, term.labels[axis]), size = term.value.size(axis);
    if (first == axis)
      continue;
    if (term.value.size(first) != size)
      b.fail("the axes of a diagonal of " + describe(term.value.getType()) + " differ in size");
    Tensor both = b.reshapeAxes(b.moveAxis(term.value, axis, first), first, 2, size * size);
    term.value = b.sliceAxis(both, first, 0, size, size + 1);
    term.labels.erase(term.labels.begin() + axis);
  }
  return term;
}

Term sumAllBut(const Term &term, ArrayRef<int64_t> kept, ArrayRef<int64_t> alsoKept = {}) {
  Labels labels;
  Shape summed;
  for (auto [axis, label] : llvm::enumerate(term.labels))
    if (llvm::is_contained(kept, label) || llvm::is_contained(alsoKept, label))
      labels.push_back(label);
    else
      summed.push_back(static_cast<int64_t>(axis));
  return {summed.empty() ? term.value : sum(widen(term.value), summed), labels};
}

/// Repeats the axes of size 1 that are longer in `other`.
Term broadcastLike(Term term, const Term &other) {
  Shape shape(term.value.shape());
  for (auto [size, label] : llvm::zip_equal(shape, term.labels))
    if (size == 1 && llvm::is_contained(other.labels, label))
      size = other.value.size(axisWith(other.labels, label));
  term.value = expand(term.value, shape);
  return term;
}

Term multiply(Term left, Term right, ArrayRef<int64_t> needed) {
  left = broadcastLike(sumAllBut(left, needed, right.labels), right);
  right = broadcastLike(sumAllBut(right, needed, left.labels), left);
  Shape leftSummed, rightSummed, leftBatch, rightBatch;
  Labels labels;
  for (auto [axis, label] : llvm::enumerate(left.labels)) {
    if (!llvm::is_contained(right.labels, label))
      continue;
    bool isKept = llvm::is_contained(needed, label);
    (isKept ? leftBatch : leftSummed).push_back(static_cast<int64_t>(axis));
    (isKept ? rightBatch : rightSummed).push_back(axisWith(right.labels, label));
    if (isKept)
      labels.push_back(label);
  }
  for (int64_t axis : otherAxes(left.value, leftBatch, leftSummed))
    labels.push_back(left.labels[axis]);
  for (int64_t axis : otherAxes(right.value, rightBatch, rightSummed))
    labels.push_back(right.labels[axis]);
  return {left.value.builder().dotGeneral(widen(left.value), widen(right.value),
                                          {leftSummed, rightSummed, leftBatch, rightBatch}),
          labels};
}

} // namespace

Tensor einsum(Node &node) {
  std::string equation = node.text("equation").str();
  llvm::erase(equation, ' ');
  auto [inputs, output] = StringRef(equation).split("->");
  SmallVector<StringRef> texts(llvm::split(inputs, ','));
  if (texts.size() != node.inputCount())
    node.fail("the equation has " + Twine(texts.size()) + " terms for " + Twine(node.inputCount()) +
              " inputs");

  SmallVector<Term> terms;
  Labels all;
  int64_t ellipsisRank = 0;
  for (auto [index, text] : llvm::enumerate(texts)) {
    Tensor value = node.input(index);
    int64_t unnamed = value.rank() - llvm::count_if(text, llvm::isAlpha);
    Labels labels = parseLabels(node, text, unnamed);
    if (std::ssize(labels) != value.rank())
      node.fail("the term '" + text + "' does not fit " + describe(value.getType()));
    ellipsisRank = std::max(ellipsisRank, unnamed);
    llvm::append_range(all, labels);
    terms.push_back(takeDiagonals({value, labels}));
  }

  bool isExplicit = StringRef(equation).contains("->");
  Labels wanted = parseLabels(node, isExplicit ? output : "...", ellipsisRank);
  for (int64_t letter = 'A'; !isExplicit && letter <= 'z'; ++letter)
    if (llvm::count(all, letter) == 1)
      wanted.push_back(letter);

  Term product = terms.front();
  for (size_t next = 1; next < terms.size(); ++next) {
    Labels needed = wanted;
    for (const Term &later : ArrayRef(terms).drop_front(next + 1))
      llvm::append_range(needed, later.labels);
    product = multiply(product, terms[next], needed);
  }
  product = sumAllBut(product, wanted);
  if (product.labels.size() != wanted.size())
    node.fail("the equation's result names an axis twice, or one that no input has");
  Shape order(
      llvm::map_range(wanted, [&](int64_t label) { return axisWith(product.labels, label); }));
  return convert(node.b.transpose(product.value, order), node.input(0).elementType());
}

} // namespace faltung::onnx::reading
