// The only file that includes family.h, which takes long to compile.
#include <string>
#include <utility>
#include <vector>

#include "envpool2/envs/metaworld/catalogue.h"
#include "envpool2/envs/metaworld/env.h"
#include "envpool2/family.h"

namespace ep2::metaworld {
namespace {

// What the Python code needs to load and draw each task's model.
OptionValue Scenes() {
  const auto text = [](const char* name) {
    return name ? OptionValue(name) : OptionValue();
  };
  std::vector<std::pair<std::string, OptionValue>> scenes;
  for (const std::string& name : NamesIn("MT50")) {
    const Task& task = TaskNamed(name);
    scenes.emplace_back(name, OptionValue::Dict({
                                  {"file", task.file},
                                  {"fixture", text(task.fixture.body)},
                                  {"marker", text(task.marker.site)},
                              }));
  }
  return OptionValue::Dict(std::move(scenes));
}

const Register<Objects<Env>> kMt1({
    .id = "Meta-World/MT1",
    .max_episode_steps = 500,
    .attributes = {{"scenes", Scenes()},
                   {"MT10", NamesIn("MT10")},
                   {"MT50", NamesIn("MT50")}},
});

}  // namespace
}  // namespace ep2::metaworld
