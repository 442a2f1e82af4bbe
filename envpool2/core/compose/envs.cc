#include "envpool2/core/compose/envs.h"

#include <algorithm>

#include "envpool2/field.h"

namespace ep2::compose {

void TaskEnvs::Reset(const ep2_tile& tile, const ep2_reset_args& args) {
  task_.entry().reset(envs_.get(), &tile, &args);
}

void TaskEnvs::Advance(const ep2_tile& tile, const ep2_advance_args& args,
                       StepCounts steps) {
  task_.Advance(envs_.get(), tile, args, steps);
}

void TaskEnvs::Observe(const ep2_tile& tile, RowList rows,
                       void* const* fields) {
  const auto observe_rows = task_.optional_hooks().observe_rows;
  if (rows.rows && observe_rows) {
    observe_rows(envs_.get(), &tile, rows.rows, rows.count, fields);
  } else {
    task_.entry().observe(envs_.get(), &tile, fields);
  }
}

void TaskEnvs::Save(const ep2_tile& tile, uint8_t* rows, int64_t stride) {
  task_.entry().save(envs_.get(), &tile, rows, stride);
}

void TaskEnvs::Load(const ep2_tile& tile, const uint8_t* rows, int64_t stride) {
  task_.entry().load(envs_.get(), &tile, rows, stride);
}

void TaskEnvs::SetParams(const ep2_tile& tile, int32_t row,
                         const double* values) {
  task_.entry().set_params(envs_.get(), &tile, row, values);
}

void TaskEnvs::Render(const ep2_tile& tile, uint8_t* frames) {
  task_.optional_hooks().render(envs_.get(), &tile, frames);
}

void TaskEnvs::Reseed(const ep2_tile& tile, const ep2_seed* const* seeds) {
  task_.optional_hooks().reseed(envs_.get(), &tile, seeds);
}

void TaskEnvs::Refresh(const ep2_tile& tile) {
  if (const auto refresh = task_.optional_hooks().refresh) {
    refresh(envs_.get(), &tile);
  }
}

void* const* FieldRoom::For(const ep2_spec& spec, int32_t rows,
                            void* const* info) {
  const int observed = spec.observation.count;
  const int own = observed + (info ? 0 : spec.info.count);
  const auto words_of = [&](int i) {
    const ep2_field& field = i < observed ? spec.observation.items[i]
                                          : spec.info.items[i - observed];
    return RowBytes(field) * rows / sizeof(uint64_t) + 1;
  };
  size_t total = 0;
  for (int i = 0; i < own; ++i) total += words_of(i);
  if (words_.size() < total) words_.resize(total);
  arrays_.resize(observed + spec.info.count);
  uint64_t* next = words_.data();
  for (int i = 0; i < own; next += words_of(i++)) arrays_[i] = next;
  if (info) std::copy_n(info, spec.info.count, arrays_.data() + observed);
  return arrays_.data();
}

}  // namespace ep2::compose
