// The functions of <cmath> on vectors of f32 or f64. Each polynomial is a Chebyshev fit of what is
// named beside it. None needs a fused multiply-add.
#pragma once

#include "targets/cpu/codegen/Numbers.h"

#include <limits>

namespace faltung::cpu::functions {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double notANumber = std::numeric_limits<double>::quiet_NaN();
/// In a sum with this f64 the last place is worth one, so the addition rounds to an integer, which
/// the low bits then hold.
inline constexpr double shifter = 0x1.8p52;

// Exponentials.cpp. On f32 the first four give the op of `math`.
Numbers exp(Numbers x);
Numbers expm1(Numbers x);
Numbers log(Numbers x);
Numbers log1p(Numbers x);
Numbers exp2(Numbers x);
/// For f32 only.
Numbers pow(Numbers x, Numbers y);
/// These two are for f64 only.
Numbers erf(Numbers x);
Numbers erfc(Numbers x);

// Hyperbolic.cpp
Numbers sinh(Numbers x);
Numbers cosh(Numbers x);
Numbers tanh(Numbers x);
Numbers asinh(Numbers x);
Numbers acosh(Numbers x);
Numbers atanh(Numbers x);

// Periodic.cpp
Numbers sin(Numbers x);
Numbers cos(Numbers x);
Numbers tan(Numbers x);
/// Exact.
Numbers fmod(Numbers x, Numbers y);

// Angles.cpp
Numbers asin(Numbers x);
Numbers acos(Numbers x);
Numbers atan(Numbers x);
Numbers atan2(Numbers y, Numbers x);

} // namespace faltung::cpu::functions
