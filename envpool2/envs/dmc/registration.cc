// The only file that includes family.h, which takes long to compile.
#include "envpool2/envs/dmc/registration.h"

#include <deque>
#include <string>
#include <string_view>

#include "envpool2/envs/dmc/env.h"
#include "envpool2/family.h"

namespace ep2::dmc {
namespace {

std::string CamelCase(std::string_view name) {
  std::string joined;
  bool starts_word = true;
  for (const char letter : name) {
    // Not toupper, which follows the process's locale.
    const bool raised = starts_word && 'a' <= letter && letter <= 'z';
    starts_word = letter == '_';
    if (!starts_word) joined += raised ? letter - 'a' + 'A' : letter;
  }
  return joined;
}

}  // namespace

RegisterTasks::RegisterTasks(const DomainTasks& domain) {
  // Never freed, since a daemon thread may still step when the process exits.
  static auto& all = *new std::deque<Register<Envs>>;
  for (const auto& [name, rules] : domain.tasks) {
    all.emplace_back(
        TaskFacts{
            .id = CamelCase(domain.domain) + CamelCase(name) + "-v1",
            .attributes = {{"domain", domain.domain}, {"task", name}},
        },
        Recipe{
            .time_limit = domain.time_limit,
            .control_timestep = domain.control_timestep,
            .rules = rules,
        });
  }
}

}  // namespace ep2::dmc
