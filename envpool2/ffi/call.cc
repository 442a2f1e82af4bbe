#include "envpool2/ffi/call.h"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/error.h"
#include "envpool2/core/pool.h"
#include "envpool2/core/threads/float_mode.h"
#include "envpool2/ffi/field_operands.h"
#include "envpool2/ffi/handles.h"
#include "envpool2/ffi/pure_call.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

void Require(bool holds, const char* what) {
  if (!holds)
    Throw(Fault::kValue, "the call's ", what, " does not fit the pool");
}

// Calls visit(values) with the operand's own integer type.
template <typename Visit>
auto VisitIntegers(const Operand& operand, const char* what, Visit visit) {
  switch (operand.dtype) {
    case EP2_INT32:
      return visit(static_cast<const int32_t*>(operand.data));
    case EP2_UINT32:
      return visit(static_cast<const uint32_t*>(operand.data));
    case EP2_INT64:
      return visit(static_cast<const int64_t*>(operand.data));
    default:
      Require(operand.dtype == EP2_UINT64, what);
      return visit(static_cast<const uint64_t*>(operand.data));
  }
}

// Checks a call's operands against its pool, and runs it.
class Executor {
 public:
  Executor(const Call& call, Pool& pool, const Selection& handled,
           InterruptCheck interrupted)
      : call_(call),
        pool_(pool),
        selection_(&handled),
        interrupted_(interrupted) {
    actions_.clear();
    arrays_.clear();
  }

  void Run() {
    const Operation operation = call_.operation;
    if (operation == Operation::kReset) return Reset();
    if (operation == Operation::kGetState) return GetState();
    if (operation == Operation::kSetState) return SetState();
    if (operation == Operation::kSetParams) return SetParams();
    if (operation == Operation::kGetFields) return GetFields();
    if (operation == Operation::kSetFields) return SetFields();
    const bool queued = operation != Operation::kStep || pool_.is_async();
    if (queued && selection_->rows() != pool_.num_envs()) {
      Throw(Fault::kValue,
            "send, recv and an async pool's step take the whole pool's handle: "
            "expected ",
            pool_.num_envs(), " rows, got ", selection_->rows());
    }
    if (operation == Operation::kRecv) {
      return pool_.Recv(ResultsOf(pool_.batch_size()), interrupted_);
    }
    if (call_.extras & kHasEnvId) ReadEnvIds();
    const uint8_t* mask = ReadMask();
    const ActionBatch batch = ReadActions();
    if (operation == Operation::kSend) return pool_.Send(batch, interrupted_);
    const int32_t rows = queued ? pool_.batch_size() : batch.rows;
    pool_.Step(batch, mask, ResultsOf(rows), interrupted_);
  }

 private:
  size_t rows() const { return selection_->rows(); }

  const Operand& NextInput() {
    Require(next_input_ < call_.inputs.size(), "list of inputs");
    return call_.inputs[next_input_++];
  }

  void Reset() {
    ResetRequest request;
    request.mask = ReadMask();
    request.seeds = ReadOptionalSeeds(request.mask);
    pool_.Reset(*selection_, request, ResultsOf(rows()), interrupted_);
  }

  void GetState() {
    Require(call_.outputs.size() == 2, "list of outputs");
    const Operand& states = call_.outputs[1];
    Require(states.dtype == EP2_UINT8 &&
                states.items == rows() * StateFormat::RowBytesOf(pool_.task()),
            "state");
    pool_.GetState(*selection_, static_cast<uint8_t*>(states.data),
                   interrupted_);
  }

  void SetState() {
    const uint8_t* mask = ReadMask();
    const Seeds seeds = ReadOptionalSeeds(mask);
    const Operand& states = NextInput();
    Require(states.dtype == EP2_UINT8 && states.items % rows() == 0, "state");
    pool_.SetState(*selection_, mask, static_cast<const uint8_t*>(states.data),
                   states.items / rows(), seeds, ResultsOf(rows()),
                   interrupted_);
  }

  void SetParams() {
    const uint8_t* mask = ReadMask();
    std::vector<ParamArray> arrays;
    for (const ep2_field& field : pool_.task().spec().params) {
      const Operand& given = NextInput();
      const bool narrow = given.dtype == EP2_FLOAT32;
      const size_t bytes = rows() * RowBytes(field) / (narrow ? 2 : 1);
      const bool is_real =
          narrow || given.dtype == EP2_FLOAT64 || given.dtype == EP2_UINT32;
      Require(given.items == 0 ||
                  (is_real && given.items * ItemBytes(given.dtype) == bytes),
              "parameter");
      arrays.push_back({given.items ? given.data : nullptr, narrow});
    }
    pool_.SetParams(*selection_, mask, arrays.data(), interrupted_);
  }

  void GetFields() {
    const FieldArrays arrays =
        FieldsToGet(pool_.task(), rows(), NextInput(), call_.outputs, 1);
    pool_.GetFields(*selection_, arrays, interrupted_);
  }

  void SetFields() {
    const uint8_t* mask = ReadMask();
    const Operand& indices = NextInput();
    const FieldArrays arrays =
        FieldsToSet(pool_.task(), rows(), indices, call_.inputs, next_input_);
    pool_.SetFields(*selection_, mask, arrays, ResultsOf(rows()), interrupted_);
  }

  void ReadEnvIds() {
    const Operand& ids = NextInput();
    named_ = VisitIntegers(ids, "env_id", [&](const auto* values) {
      return Selection::Of(values, ids.items, pool_.num_envs());
    });
    if (selection_->rows() != pool_.num_envs())
      named_.RequireWithin(*selection_);
    selection_ = &named_;
  }

  const uint8_t* ReadMask() {
    if (!(call_.extras & kHasMask)) return nullptr;
    const Operand& mask = NextInput();
    Require(mask.dtype == EP2_BOOL && mask.items == rows(), "mask");
    return static_cast<const uint8_t*>(mask.data);
  }

  Seeds ReadOptionalSeeds(const uint8_t* mask) {
    Seeds seeds;
    if (!(call_.extras & kHasSeed)) return seeds;
    ReadSeeds(mask);
    seeds.values = seeds_.data();
    seeds.plus_env_number = call_.extras & kSeedPlusEnvNumber;
    return seeds;
  }

  void ReadSeeds(const uint8_t* mask) {
    const Operand& given = NextInput();
    seeds_.resize(rows());
    if (given.dtype == EP2_UINT32 && given.items == 4 * rows()) {
      std::memcpy(seeds_.data(), given.data, rows() * sizeof(ep2_seed));
      return;
    }
    Require(given.items == rows(), "seed");
    VisitIntegers(given, "seed", [&](const auto* values) {
      selection_->ForEachRow([&](int32_t env, int32_t row) {
        if constexpr (std::is_signed_v<std::decay_t<decltype(*values)>>) {
          if (values[row] < 0 && (!mask || mask[row])) {
            Throw(Fault::kValue, "env ", env, ": seed is ", values[row],
                  ", expected a non-negative integer");
          }
        }
        const auto value = static_cast<uint64_t>(values[row]);
        seeds_[row] = {{static_cast<uint32_t>(value),
                        static_cast<uint32_t>(value >> 32), 0, 0}};
      });
    });
  }

  ActionBatch ReadActions() {
    // In an async pool, actions without ids go to the last batch received.
    const bool to_last_batch = pool_.is_async() && selection_ != &named_;
    size_t count = rows();
    for (const ep2_field& field : pool_.task().spec().action) {
      const Operand& action = NextInput();
      if (to_last_batch && actions_.empty()) {
        count = RowItems(field) ? action.items / RowItems(field)
                                : pool_.default_rows();
      }
      Require(count <= rows() && action.items == count * RowItems(field),
              "action");
      actions_.push_back({action.data, action.dtype});
    }
    return {to_last_batch ? nullptr : selection_, static_cast<int32_t>(count),
            actions_.data()};
  }

  Results PackedResultsOf(size_t count) {
    Require(call_.outputs.size() > 1, "list of outputs");
    const bool narrow = call_.outputs[1 + kReward].dtype == EP2_FLOAT32;
    std::vector<Operand> rest(call_.outputs.begin() + 1, call_.outputs.end());
    for (const ResultColumn& column : pool_.layout().columns()) {
      const ep2_dtype dtype =
          narrow ? Narrowed(column.field.dtype) : column.field.dtype;
      const auto from = std::find_if(
          rest.begin(), rest.end(),
          [dtype](const Operand& each) { return each.dtype == dtype; });
      Require(from != rest.end() && from->items >= count * column.items,
              "batch size");
      arrays_.push_back(from->data);
      from->data =
          static_cast<std::byte*>(from->data) + count * column.RowBytes(narrow);
      from->items -= count * column.items;
    }
    for (const Operand& each : rest) Require(each.items == 0, "batch size");
    return {arrays_.data(), narrow};
  }

  Results ResultsOf(size_t count) {
    if (call_.extras & kPackedResults) return PackedResultsOf(count);
    const std::vector<ResultColumn>& columns = pool_.layout().columns();
    Require(call_.outputs.size() == 1 + columns.size(), "list of outputs");
    const bool narrow = call_.outputs[1 + kReward].dtype == EP2_FLOAT32;
    for (size_t i = 0; i < columns.size(); ++i) {
      const Operand& output = call_.outputs[1 + i];
      const ep2_dtype dtype = columns[i].field.dtype;
      Require(output.dtype == (narrow ? Narrowed(dtype) : dtype) &&
                  output.items == count * columns[i].items,
              "batch size");
      arrays_.push_back(output.data);
    }
    return {arrays_.data(), narrow};
  }

  const Call& call_;
  Pool& pool_;
  const Selection* selection_;
  const InterruptCheck interrupted_;
  size_t next_input_ = 1;
  Selection named_;
  std::vector<ep2_seed> seeds_;
  struct Lists {
    std::vector<ActionArray> actions;
    std::vector<void*> arrays;
  };
  Borrowed<Lists> lists_;
  std::vector<ActionArray>& actions_ = lists_->actions;
  std::vector<void*>& arrays_ = lists_->arrays;
};

}  // namespace

std::optional<std::string> Execute(const Call& call,
                                   InterruptCheck interrupted) {
  const StandardFloats floats;  // for converting actions and results
  if (call.operation == Operation::kPure) {
    ExecutePure(call, interrupted);
    return std::nullopt;
  }
  Require(!call.inputs.empty() && !call.outputs.empty(), "handle");
  const Operand& handle = call.inputs[0];
  const Operand& next_handle = call.outputs[0];
  Require(handle.dtype == EP2_UINT32 && next_handle.dtype == EP2_UINT32 &&
              handle.items == next_handle.items &&
              handle.items % kHandleWords == 0,
          "handle");
  const size_t count = handle.items / kHandleWords;
  if (count == 0) {
    for (const Operand& output : call.outputs) {
      if (output.items != 0) Throw(Fault::kValue, "the handle has no rows");
    }
    return std::nullopt;
  }
  const auto* rows = static_cast<const HandleRow*>(handle.data);
  auto* next = static_cast<HandleRow*>(next_handle.data);

  const std::shared_ptr<HandleIssuer> issuer = HandleIssuer::Find(rows[0]);
  issuer->ThrowDeferred();
  Pool& pool = issuer->pool();
  if (pool.layout().signature() != call.signature) {
    Throw(Fault::kValue, "the handle is of a ", pool.task().entry().id,
          " pool whose task, shapes or autoreset mode are not those that this "
          "function was made for");
  }
  const auto [selection, strict] = issuer->Decode(rows, count);
  if (strict) {
    issuer->Spend(rows, count, next);
  } else if (next != rows) {
    std::memcpy(next, rows, count * sizeof(HandleRow));
  }
  try {
    Executor(call, pool, selection, interrupted).Run();
  } catch (...) {
    if (strict) issuer->Refund(next, count);
    throw;
  }
  return pool.failure_log().TakeWarning();
}

}  // namespace ep2
