#include "envpool2/ffi/pure_call.h"

#include <utility>
#include <vector>

#include "envpool2/core/borrowed.h"
#include "envpool2/core/error.h"
#include "envpool2/core/pure/pure_env.h"
#include "envpool2/ffi/field_operands.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

void Require(bool holds, const char* what) {
  if (!holds) {
    Throw(Fault::kValue, "the call's ", what, " does not fit the pure env");
  }
}

// Hands out a call's inputs or outputs in their order.
class Operands {
 public:
  Operands(const std::vector<Operand>& operands, size_t rows)
      : operands_(operands), rows_(rows) {}

  const Operand& Peek(size_t ahead = 0) const {
    Require(next_ + ahead < operands_.size(), "list of operands");
    return operands_[next_ + ahead];
  }

  template <typename T = uint8_t>
  T* Take(ep2_dtype dtype, size_t row_bytes, const char* what) {
    const Operand& operand = Peek();
    ++next_;
    Require(operand.dtype == dtype &&
                operand.items * ItemBytes(dtype) == rows_ * row_bytes,
            what);
    return static_cast<T*>(operand.data);
  }

  // `decode` is FieldsToGet or FieldsToSet, and takes all that are left.
  template <typename Decode>
  FieldArrays TakeFields(Decode decode, const Task& task,
                         const Operand& indices) {
    return decode(task, rows_, indices, operands_,
                  std::exchange(next_, operands_.size()));
  }

  const Operand& TakeAny() {
    Peek();
    return operands_[next_++];
  }

  void RequireEnd() const {
    Require(next_ == operands_.size(), "list of operands");
  }

 private:
  const std::vector<Operand>& operands_;
  const size_t rows_;
  size_t next_ = 0;
};

// Checks the operands, and gives them their names.
class Decoder {
 public:
  Decoder(const PureTask& pure, const Call& given, PureCall& call)
      : pure_(pure),
        call_(call),
        inputs_(given.inputs, call.rows),
        outputs_(given.outputs, call.rows) {}

  void Decode() {
    const PureOperation operation = call_.operation;
    if (operation != PureOperation::kReset &&
        operation != PureOperation::kFromRows) {
      call_.bodies = Body(inputs_);
      call_.params = Params(inputs_);
    }
    switch (operation) {
      case PureOperation::kReset:
        ReadSeeds();
        ReadNewParams();
        ReadNextState();
        ReadResults(kFirstViewColumn, pure_.step_layout.final_view());
        break;
      case PureOperation::kStep:
        ReadActions();
        call_.next_bodies = Body(outputs_);
        ReadResults(kReward, pure_.step_layout.columns().size());
        break;
      case PureOperation::kObserve:
        ReadResults(kFirstViewColumn, pure_.step_layout.final_view());
        break;
      case PureOperation::kReseed:
        Require(pure_.task->optional_hooks().reseed, "seed");
        ReadSeeds();
        call_.next_bodies = Body(outputs_);
        break;
      case PureOperation::kSetParams:
        ReadNewParams();
        ReadNextState();
        break;
      case PureOperation::kGetFields:
        lists_->fields =
            outputs_.TakeFields(FieldsToGet, *pure_.task, inputs_.TakeAny());
        call_.fields = &lists_->fields;
        break;
      case PureOperation::kSetFields:
        lists_->fields =
            inputs_.TakeFields(FieldsToSet, *pure_.task, inputs_.TakeAny());
        call_.fields = &lists_->fields;
        call_.next_bodies = Body(outputs_);
        break;
      case PureOperation::kToRows:
        call_.next_stored =
            outputs_.Take(EP2_UINT8, pure_.format.row_bytes(), "rows");
        break;
      case PureOperation::kFromRows:
        call_.stored_bytes = inputs_.Peek().items / call_.rows;
        call_.stored = inputs_.Take(EP2_UINT8, call_.stored_bytes, "rows");
        ReadNextState();
        break;
    }
    inputs_.RequireEnd();
    outputs_.RequireEnd();
  }

 private:
  // Its vectors keep their memory from call to call.
  struct Lists {
    std::vector<ActionArray> actions;
    std::vector<ParamArray> params;
    FieldArrays fields;
    std::vector<void*> columns;
  };

  uint8_t* Body(Operands& from) const {
    return from.Take(EP2_UINT32, pure_.body_bytes, "state");
  }

  uint8_t* Params(Operands& from) const {
    if (pure_.params_bytes == 0) return nullptr;
    return from.Take(EP2_UINT32, pure_.params_bytes, "state");
  }

  void ReadNextState() {
    call_.next_bodies = Body(outputs_);
    call_.next_params = Params(outputs_);
  }

  void ReadSeeds() {
    call_.seeds = inputs_.Take<ep2_seed>(EP2_UINT32, sizeof(ep2_seed), "seed");
  }

  void ReadActions() {
    lists_->actions.clear();
    for (const ep2_field& field : pure_.task->spec().action) {
      const ep2_dtype dtype = inputs_.Peek().dtype;
      Require(field.discrete ? dtype == EP2_INT32 || dtype == EP2_INT64
                             : dtype == EP2_FLOAT32 || dtype == EP2_FLOAT64,
              "action");
      const size_t bytes = RowItems(field) * ItemBytes(dtype);
      lists_->actions.push_back({inputs_.Take(dtype, bytes, "action"), dtype});
    }
    call_.actions = lists_->actions.data();
  }

  void ReadNewParams() {
    lists_->params.clear();
    for (const ep2_field& field : pure_.task->spec().params) {
      const ep2_dtype dtype = inputs_.Peek().dtype;
      const bool kept = dtype == EP2_BOOL, narrow = dtype == EP2_FLOAT32;
      Require(kept || narrow || dtype == EP2_FLOAT64 || dtype == EP2_UINT32,
              "parameter");
      const size_t bytes = kept ? 1 : RowBytes(field) / (narrow ? 2 : 1);
      const void* values = inputs_.Take(dtype, bytes, "parameter");
      lists_->params.push_back({kept ? nullptr : values, narrow});
    }
    call_.new_params = lists_->params.data();
  }

  void ReadResults(size_t first, size_t end) {
    call_.failed = outputs_.Take(EP2_BOOL, 1, "result");
    const std::vector<ResultColumn>& columns = pure_.step_layout.columns();
    const Operand& real = outputs_.Peek(first == kReward ? 0 : +kEpisodeReturn);
    const bool narrow = real.dtype == EP2_FLOAT32;
    lists_->columns.assign(columns.size(), nullptr);
    for (size_t i = first; i < end; ++i) {
      if (i == kEnvId) continue;
      const ep2_dtype dtype = columns[i].field.dtype;
      lists_->columns[i] = outputs_.Take(narrow ? Narrowed(dtype) : dtype,
                                         columns[i].RowBytes(narrow), "result");
    }
    call_.results = {lists_->columns.data(), narrow};
  }

  const PureTask& pure_;
  PureCall& call_;
  Operands inputs_, outputs_;
  Borrowed<Lists> lists_;
};

}  // namespace

void ExecutePure(const Call& given, InterruptCheck interrupted) {
  PureEnv& env = PureEnv::Find(given.signature);
  Require(given.extras < kNumPureOperations, "operation");
  Require(!given.inputs.empty() && !given.outputs.empty(), "list of operands");
  PureCall call{static_cast<PureOperation>(given.extras)};
  const bool makes_state = call.operation == PureOperation::kReset ||
                           call.operation == PureOperation::kFromRows;
  const Operand& body = makes_state ? given.outputs[0] : given.inputs[0];
  const size_t rows = body.items * sizeof(uint32_t) / env.pure().body_bytes;
  Require(rows <= INT32_MAX, "number of envs");
  if (rows == 0) {
    for (const Operand& output : given.outputs) {
      Require(output.items == 0, "state");
    }
    return;
  }
  call.rows = static_cast<int32_t>(rows);
  Decoder decoder(env.pure(), given, call);  // `call` points into it.
  decoder.Decode();
  env.Run(call, interrupted);
}

}  // namespace ep2
