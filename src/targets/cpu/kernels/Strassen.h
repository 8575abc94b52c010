// Strassen's algorithm, in Winograd's form, for a convolution of one tap.
//
// Two neighbouring rows, each cut into its halves of the input channels, meet two panels of the
// filter, cut likewise. That is a product of 2x2 blocks, which takes seven multiplications for
// eight. Each result then has the rounding errors of the other row and the other panel too, and a
// channel meets the weights of its partner. So partners must be alike. Where they are not, the same
// loop takes the eight plain products.
#pragma once

#include "targets/cpu/kernels/ConvTask.h"

namespace faltung::cpu {

/// The planes of a pair of rows, and of a pair of panels. The first seven of each are multiplied.
enum InputPlane : uint8_t { A11, A12, S4, A22, S1, S2, S3, A21 };
enum FilterPlane : uint8_t { B11, B21, B22, T4, T1, T2, T3, B12 };

/// How many times larger than its partner a row's peak may be, or an output channel's weights, as
/// powers of two. That keeps a sum within 1e-3 of what its row could give.
inline constexpr int32_t rowContrast = 3, columnContrast = 4;
/// The same for an input channel's weights, and the peak of half a row. The bound does without it,
/// but a channel of huge inputs and tiny weights would drown the others.
inline constexpr int32_t channelContrast = 8;

/// Whether two magnitudes, as `magnitudeBits` gives them, are both zero, or within `contrast` of
/// each other and far from overflow and underflow.
mlir::Value areAlike(KernelBuilder &kernel, mlir::Value one, mlir::Value other, int32_t contrast);

/// Packs one pair of panels, and notes whether the two may be mixed.
void generateStrassenFilter(KernelBuilder &kernel, OpenPackOp pack);
/// That note. Pairs are counted over all groups.
mlir::Value mayMixPanels(KernelBuilder &kernel, const ConvLayout &layout, mlir::Value packed,
                         Index pair);

void emitStrassenConv(const ConvTask &task);

} // namespace faltung::cpu
