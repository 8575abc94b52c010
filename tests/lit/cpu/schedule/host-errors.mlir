// RUN: faltung-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{writes to an argument or a constant}}
host.copy 64 from <arena 0> to <argument 0>

// -----

host.copy 64 from <arena 0> to <arena 64>
host.copy 64 from <result 0> to <result 1>
// expected-error @+1 {{copies between places that overlap}}
host.copy 128 from <arena 64> to <arena 0>
