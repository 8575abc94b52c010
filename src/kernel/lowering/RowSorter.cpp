#include "kernel/lowering/RowSorter.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;

namespace faltung::kernel {
namespace {

using Is = arith::CmpIPredicate;

/// Ranges up to these sizes are left to an insertion sort.
constexpr int64_t shortSort = 16, shortSelection = 3;
/// A pending range has its begin, its end, and the splits that are left to it.
constexpr int64_t pendingFields = 3;

/// After this many splits the pivots have been poor, and a heap finishes the range.
int64_t allowedSplits(int64_t length) { return int64_t{2} * llvm::Log2_64(length); }

} // namespace

int64_t RowSorter::pendingSize(int64_t length) {
  return pendingFields * (allowedSplits(length) + 1);
}

Value RowSorter::plus(Value x, Value y) { return b.make<arith::AddIOp>(x, y); }
Value RowSorter::minus(Value x, Value y) { return b.make<arith::SubIOp>(x, y); }
Value RowSorter::half(Value x) { return b.make<arith::ShRUIOp>(x, b.index(1)); }
Value RowSorter::less(Value x, Value y) { return b.compare(Is::slt, x, y); }

Value RowSorter::walk(Value start, int64_t step, function_ref<Value(Value)> holds,
                      function_ref<void(Value)> visit) {
  auto advance = [&](ValueRange at) {
    if (visit)
      visit(at[0]);
    return Values{plus(at[0], step)};
  };
  return b.repeatWhile(start, [&](ValueRange at) { return holds(at[0]); }, advance).front();
}

Values RowSorter::placeOf(Value index) {
  Values place(row);
  place.push_back(index);
  return place;
}

RowSorter::Entry RowSorter::load(Value index) {
  return {b.make<memref::LoadOp>(buffers.keys, placeOf(index)),
          b.make<memref::LoadOp>(buffers.positions, placeOf(index))};
}

void RowSorter::store(Entry entry, Value index) {
  memref::StoreOp::create(b, entry.key, buffers.keys, placeOf(index));
  memref::StoreOp::create(b, entry.position, buffers.positions, placeOf(index));
}

void RowSorter::exchange(Value first, Value second) {
  Entry one = load(first), other = load(second);
  store(other, first);
  store(one, second);
}

Value RowSorter::precedes(Entry left, Entry right) {
  Value isLarger = b.compare(isUnsigned ? Is::ugt : Is::sgt, left.key, right.key);
  if (!isStable)
    return isLarger;
  Value isEqual = b.compare(Is::eq, left.key, right.key);
  return b.select(isEqual, less(left.position, right.position), isLarger);
}

void RowSorter::insertionSort(Value begin, Value end) {
  auto insert = [&](Value from) {
    Entry entry = load(from);
    auto overtakes = [&](Value hole) {
      Entry before = load(b.make<arith::MaxSIOp>(plus(hole, -1), begin));
      Value hasRoom = less(begin, hole);
      return b.both(hasRoom, precedes(entry, before));
    };
    store(entry, walk(from, -1, overtakes, [&](Value hole) { store(load(plus(hole, -1)), hole); }));
  };
  walk(plus(begin, 1), 1, [&](Value from) { return less(from, end); }, insert);
}

Value RowSorter::partition(Value begin, Value end) {
  Value first = plus(begin, 1), middle = plus(begin, half(minus(end, begin))), last = plus(end, -1);
  Entry x = load(first), y = load(middle), z = load(last);
  Value xy = precedes(x, y), xz = precedes(x, z), yz = precedes(y, z);
  Value ifRising = b.select(yz, middle, b.select(xz, last, first));
  Value ifFalling = b.select(xz, first, b.select(yz, last, middle));
  exchange(begin, b.select(xy, ifRising, ifFalling));

  // The other two of the three stop both scans within the range.
  Entry pivot = load(begin);
  auto scan = [&](Value low, Value high) {
    return Values{walk(low, 1, [&](Value at) { return precedes(load(at), pivot); }),
                  walk(high, -1, [&](Value at) { return precedes(pivot, load(at)); })};
  };
  auto areApart = [&](ValueRange ends) { return less(ends[0], ends[1]); };
  auto cross = [&](ValueRange ends) {
    exchange(ends[0], ends[1]);
    Value low = plus(ends[0], 1);
    return scan(low, plus(ends[1], -1));
  };
  return b.repeatWhile(scan(first, last), areApart, cross).front();
}

void RowSorter::sift(Value begin, Value size, Value top, Entry entry) {
  auto at = [&](Value node) { return load(plus(begin, node)); };
  auto fill = [&](Value hole, Value from) {
    store(at(from), plus(begin, hole));
    return Values{from};
  };
  // The hole sinks to a leaf, and then rises to where the entry belongs.
  auto leftOf = [&](Value node) { return plus(plus(node, node), 1); };
  auto hasChild = [&](ValueRange hole) { return less(leftOf(hole[0]), size); };
  auto sink = [&](ValueRange hole) {
    Value left = leftOf(hole[0]), next = plus(left, 1);
    Value right = b.select(less(next, size), next, left);
    Entry second = at(right);
    return fill(hole[0], b.select(precedes(second, at(left)), left, right));
  };
  auto parentOf = [&](Value node) {
    return half(plus(b.make<arith::MaxSIOp>(node, b.index(1)), -1));
  };
  auto isTooLow = [&](ValueRange hole) {
    Value hasParent = less(top, hole[0]);
    return b.both(hasParent, precedes(at(parentOf(hole[0])), entry));
  };
  auto rise = [&](ValueRange hole) { return fill(hole[0], parentOf(hole[0])); };
  Values leaf = b.repeatWhile(top, hasChild, sink);
  store(entry, plus(begin, b.repeatWhile(leaf, isTooLow, rise).front()));
}

void RowSorter::replaceRoot(Value begin, Value size, Value outside) {
  Entry entry = load(outside);
  store(load(begin), outside);
  sift(begin, size, b.index(0), entry);
}

void RowSorter::selectIntoHeap(Value begin, Value middle, Value end) {
  Value size = minus(middle, begin);
  auto isNode = [&](Value node) { return b.isAtLeast(node, 0); };
  auto settle = [&](Value node) { sift(begin, size, node, load(plus(begin, node))); };
  walk(plus(half(size), -1), -1, isNode, settle);

  auto offer = [&](Value index) {
    Entry entry = load(index);
    b.runIf(precedes(entry, load(begin)), [&] { replaceRoot(begin, size, index); });
  };
  walk(middle, 1, [&](Value index) { return less(index, end); }, offer);
}

void RowSorter::sortHeap(Value begin, Value end) {
  auto shrink = [&](Value last) { replaceRoot(begin, minus(last, begin), last); };
  walk(plus(end, -1), -1, [&](Value last) { return less(begin, last); }, shrink);
}

void RowSorter::partialSort(int64_t count, int64_t length) {
  Value begin = b.index(0), middle = b.index(count);
  selectIntoHeap(begin, middle, b.index(length));
  sortHeap(begin, middle);
}

void RowSorter::nthElement(int64_t nth, int64_t length) {
  Value wanted = b.index(nth);
  auto isShort = [&](ValueRange range) {
    return b.isBelow(minus(range[1], range[0]), shortSelection + 1);
  };
  auto maySplit = [&](ValueRange range) {
    Value isLong = b.isAtLeast(minus(range[1], range[0]), shortSelection + 1);
    return b.both(isLong, b.isAtLeast(range[2], 1));
  };
  auto narrow = [&](ValueRange range) {
    Value cut = partition(range[0], range[1]), isBefore = less(wanted, cut);
    return Values{b.select(isBefore, range[0], cut), b.select(isBefore, cut, range[1]),
                  plus(range[2], -1)};
  };
  Values range = {b.index(0), b.index(length), b.index(allowedSplits(length))};
  range = b.repeatWhile(range, maySplit, narrow);
  auto byInsertion = [&] {
    insertionSort(range[0], range[1]);
    return Values();
  };
  auto byHeap = [&] {
    selectIntoHeap(range[0], b.index(nth + 1), range[1]);
    exchange(range[0], wanted);
    return Values();
  };
  b.branch(isShort(range), byInsertion, byHeap);
}

void RowSorter::sort(int64_t length) {
  if (length <= shortSort)
    return insertionSort(b.index(0), b.index(length));

  auto push = [&](Value used, ValueRange range) {
    for (Value field : range) {
      Value narrow = b.make<arith::IndexCastOp>(b.getI32Type(), field);
      memref::StoreOp::create(b, narrow, buffers.pending, placeOf(used));
      used = plus(used, 1);
    }
    return used;
  };
  auto isLong = [&](ValueRange range) {
    return b.isAtLeast(minus(range[1], range[0]), shortSort + 1);
  };
  auto maySplit = [&](ValueRange range) {
    Value hasSplits = b.isAtLeast(range[2], 1);
    return b.both(hasSplits, isLong(range));
  };
  // A range is followed by the number of entries of `pending` in use.
  auto split = [&](ValueRange range) {
    Value cut = partition(range[0], range[1]), splits = plus(range[2], -1);
    return Values{range[0], cut, splits, push(range[3], {cut, range[1], splits})};
  };
  auto sortLastPending = [&](ValueRange used) {
    Values range;
    for (int64_t field = -pendingFields; field < 0; ++field)
      range.push_back(b.make<arith::IndexCastOp>(
          b.getIndexType(),
          b.make<memref::LoadOp>(buffers.pending, placeOf(plus(used[0], field)))));
    range.push_back(plus(used[0], -pendingFields));
    range = b.repeatWhile(range, maySplit, split);
    auto byHeap = [&] {
      selectIntoHeap(range[0], range[1], range[1]);
      sortHeap(range[0], range[1]);
      return Values();
    };
    auto byInsertion = [&] {
      insertionSort(range[0], range[1]);
      return Values();
    };
    b.branch(isLong(range), byHeap, byInsertion);
    return Values{range[3]};
  };
  Values whole = {b.index(0), b.index(length), b.index(allowedSplits(length))};
  auto anyPending = [&](ValueRange used) { return b.isAtLeast(used[0], 1); };
  b.repeatWhile(push(whole[0], whole), anyPending, sortLastPending);
}

} // namespace faltung::kernel
