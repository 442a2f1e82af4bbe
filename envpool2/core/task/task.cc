#include "envpool2/core/task/task.h"

#include <dlfcn.h>

#include <cmath>

#include "envpool2/core/error.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

[[noreturn]] void Rethrow(const ep2_task& entry, const ep2_error& error) {
  Throw(error.wrong_type ? Fault::kType : Fault::kValue, entry.id, ": ",
        error.message);
}

}  // namespace

std::vector<const ep2_task*> LoadFamily(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) Throw(Fault::kRuntime, "cannot load ", path, ": ", dlerror());
  auto* describe =
      reinterpret_cast<ep2_family_function*>(dlsym(library, "envpool2_family"));
  const ep2_family* family = describe ? describe() : nullptr;
  if (!family)
    Throw(Fault::kRuntime, path,
          " is not an envpool2 plugin: it exports no envpool2_family");
  if (family->abi_version != EP2_ABI_VERSION) {
    Throw(Fault::kRuntime, path, " was built for ABI version ",
          family->abi_version, ", not ", +EP2_ABI_VERSION, "; rebuild it");
  }
  return {family->tasks, family->tasks + family->num_tasks};
}

std::vector<std::string> InstructionSets() {
  std::vector<std::string> names;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512dq") &&
      __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw")) {
    names.push_back("avx512");
  }
  if (__builtin_cpu_supports("avx2")) names.push_back("avx2");
#endif
  names.push_back("baseline");
  return names;
}

Task::Task(const ep2_task& entry, ep2_options options)
    : entry_(entry), spec_(nullptr, entry.release) {
  ep2_error error{};
  spec_.reset(entry.configure(&entry, options, &error));
  if (!spec_) Rethrow(entry, error);
  if (spec_->observation.count == 0 || spec_->action.count == 0) {
    Throw(Fault::kValue, entry.id,
          " must declare an observation and an action");
  }
  for (const ep2_field& field : spec_->action) {
    const bool real = field.dtype == EP2_FLOAT32 || field.dtype == EP2_FLOAT64;
    if (field.discrete ? field.dtype != EP2_INT32 : !real) {
      Throw(Fault::kValue, entry.id,
            ": an action must be discrete, float32 or float64");
    }
  }
  for (const ep2_option& option : spec_->reset_options) {
    reset_defaults_.push_back(option.real);
  }
}

void Task::CheckResetOptions(const std::vector<double>& values) const {
  if (values.size() != reset_defaults_.size()) {
    Throw(Fault::kValue, entry_.id, " has ", reset_defaults_.size(),
          " reset options, got ", values.size());
  }
  for (size_t i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) {
      Throw(Fault::kValue, entry_.id, ": reset option ",
            spec_->reset_options.items[i].name, " must be finite, got ",
            values[i]);
    }
  }
  ep2_error error{};
  if (!entry_.check_reset(spec_.get(), values.data(), &error)) {
    Rethrow(entry_, error);
  }
}

Task::Envs Task::Create(int32_t num_envs) const {
  ep2_error error{};
  Envs envs(entry_.create(spec_.get(), num_envs, &error), entry_.destroy);
  if (!envs) Rethrow(entry_, error);
  return envs;
}

}  // namespace ep2
