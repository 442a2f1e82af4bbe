#include "envpool2/core/task/entry.h"

#include <dlfcn.h>

#include "envpool2/core/error.h"
#include "envpool2/core/task/declarations.h"

namespace ep2 {
namespace {

template <typename Function>
Function* Exported(void* library, const char* name) {
  return reinterpret_cast<Function*>(dlsym(library, name));
}

}  // namespace

TaskEntry EntryOf(const ep2_task* task, const ep2_task_extension* extension) {
  CheckTask(task);
  const TaskEntry entry{task, Widened(task->id, extension)};
  CheckOptions(task->id, entry.extension.attributes);
  return entry;
}

std::vector<TaskEntry> LoadFamily(const std::string& path) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  if (!library) Throw(Fault::kRuntime, "cannot load ", path, ": ", dlerror());
  auto* describe = Exported<ep2_family_function>(library, "envpool2_family");
  const ep2_family* family = describe ? describe() : nullptr;
  if (!family) {
    Throw(Fault::kRuntime, path,
          " is not an envpool2 plugin: it exports no envpool2_family");
  }
  if (family->abi_version < 1 || family->abi_version > EP2_ABI_VERSION) {
    Throw(Fault::kRuntime, path, " was built for ABI version ",
          family->abi_version, ", not 1 to ", +EP2_ABI_VERSION,
          ": rebuild it, or upgrade envpool2");
  }
  if (family->num_tasks < 0 || (family->num_tasks > 0 && !family->tasks)) {
    Throw(Fault::kRuntime, path, " has no list of tasks");
  }
  auto* extend = family->abi_version == 1 ? nullptr
                                          : Exported<ep2_extension_function>(
                                                library, "envpool2_extension");
  std::vector<TaskEntry> entries;
  for (int i = 0; i < family->num_tasks; ++i) {
    const ep2_task* task = family->tasks[i];
    try {
      entries.push_back(EntryOf(task, task && extend ? extend(task) : nullptr));
    } catch (const Error& error) {
      Throw(Fault::kRuntime, path, ": ", error.what());
    }
  }
  return entries;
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

}  // namespace ep2
