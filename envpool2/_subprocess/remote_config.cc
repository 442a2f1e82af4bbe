#include "envpool2/_subprocess/remote_config.h"

#include <stdexcept>
#include <string>

namespace ep2 {
namespace {

const OptionValue& Item(const OptionValue& dict, const std::string& key) {
  for (const OptionValue& item : dict.AsDict()) {
    if (item.name() == key) return item;
  }
  throw std::invalid_argument(dict.name() + " has no " + key);
}

ep2_dtype DtypeNamed(const std::string& name) {
  for (int number = EP2_BOOL; number <= EP2_FLOAT16; ++number) {
    const auto dtype = static_cast<ep2_dtype>(number);
    if (name == DtypeName(dtype)) return dtype;
  }
  throw std::invalid_argument("unknown dtype " + name);
}

RemoteConfig::Place PlaceOf(const OptionValue& member) {
  return {static_cast<size_t>(Item(member, "offset").AsInt()),
          static_cast<size_t>(Item(member, "bytes").AsInt())};
}

template <typename T>
std::vector<T> Numbers(const OptionValue& list) {
  std::vector<T> numbers;
  for (const OptionValue& item : list.AsList()) {
    numbers.push_back(static_cast<T>(item.AsReal()));
  }
  return numbers;
}

Space SpaceOf(const OptionValue& field) {
  return {DtypeNamed(Item(field, "dtype").AsText()),
          Numbers<int64_t>(Item(field, "shape")),
          Numbers<double>(Item(field, "low")),
          Numbers<double>(Item(field, "high")),
          Item(field, "discrete").AsBool()};
}

const char* PathOf(const OptionValue& field) {
  return Item(field, "path").AsText().c_str();
}

RemoteConfig::Head HeadOf(const OptionValue& head) {
  const auto place = [&](const char* name, size_t bytes) {
    const OptionValue& member = Item(head, name);
    member.Expect(PlaceOf(member).bytes == bytes,
                  "of " + std::to_string(bytes) + " bytes");
    return PlaceOf(member);
  };
  return {.command = place("command", sizeof(uint8_t)),
          .seed = place("seed", sizeof(ep2_seed)),
          .options_bytes = place("options_bytes", sizeof(int64_t)),
          .reward = place("reward", sizeof(double)),
          .terminated = place("terminated", sizeof(uint8_t)),
          .truncated = place("truncated", sizeof(uint8_t))};
}

RemoteConfig::Commands CommandsOf(const OptionValue& commands) {
  const auto number = [&](const char* name) {
    return static_cast<uint8_t>(Item(commands, name).AsInt());
  };
  return {.none = number("NONE"),
          .step = number("STEP"),
          .reset = number("RESET"),
          .reset_with_seed = number("RESET_WITH_SEED"),
          .save = number("SAVE"),
          .load = number("LOAD"),
          .reseed = number("RESEED")};
}

}  // namespace

// The options are those of Records.describe(), and RemoteFamily's.
RemoteConfig::RemoteConfig(Spec& spec)
    : head(HeadOf(spec.AnyOption("head"))),
      commands(CommandsOf(spec.AnyOption("commands"))),
      record_bytes(spec.IntOption("record_bytes", 0, 1, INT64_MAX)),
      state_bytes(spec.IntOption("state_bytes", 0, 0, INT32_MAX)),
      memory(spec.IntOption("memory", -1, 0, INT32_MAX)),
      channels(Numbers<int>(spec.AnyOption("channels"))) {
  const OptionValue fields = spec.AnyOption("fields");
  for (const OptionValue& field : Item(fields, "action").AsList()) {
    action.push_back(PlaceOf(field));
    spec.Action(SpaceOf(field), PathOf(field));
  }
  for (const OptionValue& field : Item(fields, "observation").AsList()) {
    observed.push_back(PlaceOf(field));
    spec.Observation(SpaceOf(field), PathOf(field));
  }
  for (const OptionValue& field : Item(fields, "info").AsList()) {
    observed.push_back(PlaceOf(field));
    const Space space = SpaceOf(field);
    spec.Info(PathOf(field), space.dtype, space.shape);
  }
  spec.ResetOption("options_bytes", 0);
  spec.StateBytes(state_bytes);
  spec.AddBytesPerEnv(record_bytes);
}

}  // namespace ep2
