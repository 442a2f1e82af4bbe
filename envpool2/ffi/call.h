// One XLA call on host memory, whichever backend it came from.
#ifndef ENVPOOL2_FFI_CALL_H_
#define ENVPOOL2_FFI_CALL_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "envpool2/abi.h"
#include "envpool2/core/threads/interrupt.h"

namespace ep2 {

enum class Operation {
  kReset,
  kStep,
  kSend,
  kRecv,
  kGetState,
  kSetState,
  kSetParams,
  kPure,       // any call of a pure env; see pure_call.h
  kGetFields,  // see field_operands.h
  kSetFields,
};

// Which optional inputs a call has, in their order, and how to read its seeds.
enum Extra : uint32_t {
  kHasEnvId = 1,
  kHasMask = 2,
  kHasSeed = 4,  // per row: an integer, or the four words of an ep2_seed
  kSeedPlusEnvNumber = 8,
  // The columns of each dtype lie one after another in one output, and the
  // outputs are in the order of their first columns.
  kPackedResults = 1 << 16,
};

// Contiguous. Shapes do not matter: the batch axes of vmap are just more rows.
struct Operand {
  void* data;
  ep2_dtype dtype;
  size_t items;
};

// Which computation a call is part of.
struct Launch {
  static constexpr int64_t kUnknownId = INT64_MIN;  // in a host callback

  int64_t id;       // the same on all its devices
  int32_t device;   // differs between them
  int32_t devices;  // of this process
};

struct Call {
  Operation operation;
  uint64_t signature;  // of the layout that the program was traced for
  uint32_t extras;
  // The handle, the extras, then the action's fields, the state, or an array
  // for each parameter: empty to keep it, and uint32 for the halves of doubles.
  std::vector<Operand> inputs;
  // The handle, then the columns of the layout or the state.
  std::vector<Operand> outputs;
  Launch launch;
};

// Trusts nothing about the call, which may come from a stored program. Returns
// the warning of a pool's first failure.
std::optional<std::string> Execute(const Call& call,
                                   InterruptCheck interrupted);

}  // namespace ep2

#endif  // ENVPOOL2_FFI_CALL_H_
