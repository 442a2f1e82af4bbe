#include "envpool2/core/pure/slots.h"

#include <algorithm>
#include <cstring>

#include "envpool2/core/agents/agent_table.h"
#include "envpool2/core/error.h"
#include "envpool2/core/pure/pure_state.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

PoolSettings ForSlots(PoolSettings settings, int32_t num_envs) {
  settings.num_envs = settings.batch_size = num_envs;
  settings.checks_rewards = true;
  return settings;
}

// Every reset of these slots brings its own seeds.
Seeds UnusedFirstSeeds() {
  static constexpr ep2_seed kZero{};
  Seeds seeds;
  seeds.values = &kZero;
  seeds.shared = true;
  return seeds;
}

// The core's checks throw, and here their verdict is data.
template <typename Check>
bool Passes(Check check) {
  try {
    check();
    return true;
  } catch (const Error&) {
    return false;
  }
}

const void* Past(const void* array, size_t bytes) {
  return array ? static_cast<const std::byte*>(array) + bytes : nullptr;
}

}  // namespace

Slots::Slots(const PureTask& pure, const ResultLayout& layout, int32_t capacity)
    : pure_(pure),
      layout_(layout),
      episodes_(*pure.task, layout, ForSlots(pure.settings, capacity),
                UnusedFirstSeeds(), unused_log_),
      columns_(layout.columns().size()),
      actions_(pure.task->spec().action.count),
      unwanted_(capacity * layout.columns()[kReward].items) {
  const auto* defaults =
      reinterpret_cast<const uint8_t*>(pure.task->spec().param_defaults);
  params_.reserve(capacity * pure.params_bytes);
  for (int32_t i = 0; i < capacity; ++i) {
    params_.insert(params_.end(), defaults, defaults + pure.params_bytes);
  }
}

void Slots::Select(const PureCall& call, int32_t row, int32_t count) {
  call_ = &call;
  row_ = row;
  if (count != count_) selection_ = Selection::All(count);
  count_ = count;
}

bool Slots::Succeeded(const Failures& failures) {
  spoiled_ |= !failures.empty();
  return failures.empty();
}

Results Slots::ResultsHere() {
  const Results& all = call_->results;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const size_t offset = row_ * layout_.columns()[i].RowBytes(all.narrow);
    auto* array = static_cast<std::byte*>(all.arrays[i]);
    columns_[i] = array ? static_cast<void*>(array + offset) : unwanted_.data();
  }
  return {columns_.data(), all.narrow};
}

bool Slots::LoadProgress() {
  const ProgressArrays progress = episodes_.progress();
  const size_t stride = pure_.body_bytes;
  const uint8_t* bodies = call_->bodies + row_ * stride;
  const int32_t count = count_;
  uint8_t phases = 0;
  for (int32_t i = 0; i < count; ++i) {
    const StateHead head = StateHead::Of(bodies + i * stride);
    if (!head.IsPossible()) return false;
    phases |= head.phase;
    progress.phase[i] = head.phase;
    progress.elapsed_step[i] = head.elapsed_step;
    progress.episode_return[i] = head.episode_return;
  }
  all_running_ = phases == kRunning;
  return true;
}

bool Slots::Load() {
  if (!LoadProgress()) return false;
  const size_t width = pure_.params_bytes;
  const uint8_t* params = width ? call_->params + row_ * width : nullptr;
  if (params && !std::memcmp(params, params_.data(), count_ * width)) {
    params = nullptr;
  }
  if (params) {
    const auto check = [&] {
      for (int32_t i = 0; i < count_; ++i) {
        episodes_.params().Check(i, params + i * width);
      }
    };
    if (!Passes(check)) return false;
    std::memcpy(params_.data(), params, count_ * width);
  }
  const uint8_t* bodies = call_->bodies + row_ * pure_.body_bytes;
  return Succeeded(episodes_.Restore(tile(), params, bodies + sizeof(StateHead),
                                     pure_.body_bytes));
}

void Slots::Save() {
  const size_t stride = pure_.body_bytes;
  uint8_t* bodies = call_->next_bodies + row_ * stride;
  const int32_t count = count_;
  // Equal states must have equal bytes, even if the family leaves a gap.
  std::memset(bodies, 0, count * stride);
  const Failures failures =
      episodes_.Extract(tile(), bodies + sizeof(StateHead), stride);
  const ProgressArrays progress = episodes_.progress();
  for (int32_t i = 0; i < count; ++i) {
    uint8_t* body = bodies + i * stride;
    std::memcpy(body + offsetof(StateHead, episode_return),
                progress.episode_return + i, sizeof(double));
    std::memcpy(body + offsetof(StateHead, elapsed_step),
                progress.elapsed_step + i, sizeof(int32_t));
    body[offsetof(StateHead, phase)] = progress.phase[i];
  }
  if (Succeeded(failures)) return;
  for (const Failure& failure : failures) {
    std::memset(bodies + failure.env * stride, 0, stride);
    if (call_->failed) call_->failed[row_ + failure.env] = 1;
  }
}

void Slots::SaveParams() {
  if (const size_t width = pure_.params_bytes) {
    std::memcpy(call_->next_params + row_ * width, params_.data(),
                count_ * width);
  }
}

bool Slots::Reset() {
  ResetRequest request;
  request.seeds.values = call_->seeds + row_;
  return Succeeded(episodes_.Reset(tile(), request, ResultsHere()));
}

bool Slots::StageActions() {
  const ep2_fields fields = pure_.task->spec().action;
  for (int i = 0; i < fields.count; ++i) {
    const auto [data, dtype] = call_->actions[i];
    const size_t bytes = RowItems(fields.items[i]) * ItemBytes(dtype);
    actions_[i] = {Past(data, row_ * bytes), dtype};
  }
  return Passes([&] {
    episodes_.StageActions(selection_, actions_.data(),
                           all_running_ ? nullptr : running_);
  });
}

bool Slots::Step() {
  const Autoreset autoreset = layout_.autoreset();
  if (!all_running_) {
    // Same-step mode leaves no episode ended.
    if (autoreset == Autoreset::kSameStep) return false;
    const uint8_t* phases = episodes_.progress().phase;
    for (int32_t i = 0; i < count_; ++i) running_[i] = phases[i] == kRunning;
  }
  const bool masked = !all_running_ && autoreset == Autoreset::kDisabled;
  if (!StageActions() ||
      !Succeeded(
          episodes_.Step(tile(), masked ? running_ : nullptr, ResultsHere()))) {
    return false;
  }
  if (masked) RepeatEndings();
  return true;
}

void Slots::RepeatEndings() {
  auto* terminated = static_cast<uint8_t*>(columns_[kTerminated]);
  auto* truncated = static_cast<uint8_t*>(columns_[kTruncated]);
  for (int32_t i = 0; i < count_; ++i) {
    if (running_[i]) continue;
    const StateHead head =
        StateHead::Of(call_->bodies + (row_ + i) * pure_.body_bytes);
    if (const AgentTable* agents = episodes_.agents()) {
      const size_t first = i * agents->roster().size();
      agents->ShowEndings(i, terminated + first, truncated + first);
    } else {
      terminated[i] = head.terminated != 0;
      truncated[i] = head.truncated != 0;
    }
    call_->failed[row_ + i] = head.failed != 0;
  }
}

bool Slots::Observe(int view) {
  const Results results = ResultsHere();
  for (int i = 0; i < layout_.view_size(); ++i) {
    columns_[kFirstViewColumn + i] = columns_[view + i];
  }
  return Succeeded(episodes_.Observe(tile(), results));
}

bool Slots::Reseed() {
  Seeds seeds;
  seeds.values = call_->seeds + row_;
  return Succeeded(episodes_.Reseed(tile(), seeds));
}

bool Slots::SetParams() {
  std::vector<ParamArray> arrays;
  bool any = false;
  for (const ep2_field& field : pure_.task->spec().params) {
    const auto [data, narrow] = call_->new_params[arrays.size()];
    const size_t bytes = RowBytes(field) / (narrow ? 2 : 1);
    arrays.push_back({Past(data, row_ * bytes), narrow});
    any |= data != nullptr;
  }
  if (!any) return true;
  const auto check = [&] {
    episodes_.CheckParams(selection_, nullptr, arrays.data());
  };
  if (!Passes(check) ||
      !Succeeded(episodes_.SetParams(tile(), nullptr, arrays.data()))) {
    return false;
  }
  const size_t width = pure_.params_bytes;
  for (int32_t i = 0; i < count_; ++i) {
    std::memcpy(&params_[i * width], episodes_.params().Row(i), width);
  }
  return true;
}

bool Slots::GetFields() {
  const FieldArrays arrays = SkipRows(*pure_.task, *call_->fields, row_);
  return Succeeded(episodes_.GetFields(tile(), arrays));
}

bool Slots::SetFields() {
  const FieldArrays arrays = SkipRows(*pure_.task, *call_->fields, row_);
  return Passes(
             [&] { CheckFields(*pure_.task, selection_, nullptr, arrays); }) &&
         Succeeded(episodes_.SetFields(tile(), nullptr, arrays, {}));
}

void Slots::End() {
  const ProgressArrays progress = episodes_.progress();
  for (int32_t i = 0; i < count_; ++i) {
    progress.elapsed_step[i] += progress.phase[i] == kRunning;
    progress.phase[i] = kEnded;
  }
  const auto [arrays, narrow] = ResultsHere();
  auto* truncated = static_cast<uint8_t*>(arrays[kTruncated]);
  if (AgentTable* agents = episodes_.agents()) {
    for (int32_t i = 0; i < count_; ++i)
      agents->CutShort(i, AgentTable::Cut::kFault);
    agents->Settle(tile(),
                   {arrays[kReward], static_cast<uint8_t*>(arrays[kTerminated]),
                    truncated, narrow});
  } else {
    std::fill_n(truncated, count_, 1);
  }
}

bool Slots::Restart() { return Succeeded(episodes_.Restart(tile())); }

}  // namespace ep2
