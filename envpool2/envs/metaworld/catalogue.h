// The tasks by name, the sets that they come in, and their goals.
#ifndef ENVPOOL2_ENVS_METAWORLD_CATALOGUE_H_
#define ENVPOOL2_ENVS_METAWORLD_CATALOGUE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "envpool2/envs/metaworld/task.h"

namespace ep2::metaworld {

// In the reference's order, for "MT10" or "MT50".
std::vector<std::string> NamesIn(const std::string& benchmark);

// Throws if there is none.
const Task& TaskNamed(const std::string& name);

// The reference draws the goals of all tasks of a benchmark from one stream, so
// they differ from those that a task has in "MT1". Throws unless the task is in
// the benchmark.
std::vector<Draw> DrawGoals(const Task& task, const std::string& benchmark,
                            uint32_t seed, int count);

}  // namespace ep2::metaworld

#endif  // ENVPOOL2_ENVS_METAWORLD_CATALOGUE_H_
