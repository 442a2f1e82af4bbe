#include "envpool2/core/state/state_format.h"

#include <cstring>
#include <string>

#include "envpool2/core/error.h"
#include "envpool2/core/state/checksum.h"
#include "envpool2/field.h"

namespace ep2 {
namespace {

constexpr uint32_t kMagic = 0x53325045;  // "EP2S"
constexpr uint32_t kVersion = 1;

struct Header {
  uint32_t magic;
  uint32_t version;
  uint32_t checksum;  // of all that follows it
  uint32_t row_bytes;
  uint64_t options_digest;
  uint32_t task_digest;
  int32_t max_episode_steps;
  double episode_return;
  int32_t elapsed_step;
  Autoreset autoreset;
  uint8_t phase;
  uint16_t zero;
};
static_assert(sizeof(Header) == StateFormat::kHeaderBytes);

Header HeaderOf(const uint8_t* row) {
  Header header;
  std::memcpy(&header, row, sizeof(header));
  return header;
}

uint32_t ChecksumOf(const uint8_t* row, size_t bytes) {
  constexpr size_t kStart = offsetof(Header, row_bytes);
  return Crc32(row + kStart, bytes - kStart);
}

bool IsPossible(const Header& header) {
  if (header.elapsed_step < 0 || header.zero != 0) return false;
  if (header.phase == kRunning) return header.elapsed_step < INT32_MAX;
  return (header.phase & ~kKeepsReturn) == kEnded;
}

std::string DescribeLimit(int32_t steps) {
  return std::to_string(steps == 0 ? -1 : steps);
}

}  // namespace

size_t StateFormat::RowBytesOf(const Task& task) {
  if (task.spec().state_bytes == 0) return 0;
  size_t bytes = kHeaderBytes + task.spec().state_bytes;
  for (const ep2_field& field : task.spec().params) bytes += RowBytes(field);
  return bytes;
}

StateFormat::StateFormat(const Task& task, const PoolSettings& settings)
    : task_(task),
      settings_(settings),
      task_digest_(Crc32(task.entry().id, std::strlen(task.entry().id))),
      row_bytes_(RowBytesOf(task)) {}

void StateFormat::RequireSnapshots() const {
  if (row_bytes_ == 0) {
    Throw(Fault::kRuntime, task_.entry().id, " cannot save or load its state");
  }
}

void StateFormat::Seal(const Progress& progress, uint8_t* row) const {
  const Header header{kMagic,
                      kVersion,
                      0,
                      static_cast<uint32_t>(row_bytes_),
                      settings_.options_digest,
                      task_digest_,
                      settings_.max_episode_steps,
                      progress.episode_return,
                      progress.elapsed_step,
                      settings_.autoreset,
                      progress.phase,
                      0};
  std::memcpy(row, &header, sizeof(header));
  const uint32_t checksum = ChecksumOf(row, row_bytes_);
  std::memcpy(row + offsetof(Header, checksum), &checksum, sizeof(checksum));
}

void StateFormat::Check(const uint8_t* row, size_t bytes, int32_t index) const {
  const auto require = [index](bool holds, const auto&... cause) {
    if (!holds) Throw(Fault::kValue, "state row ", index, " ", cause...);
  };
  require(bytes >= kHeaderBytes, "is truncated: it has ", bytes,
          " bytes, expected ", row_bytes_);
  const Header header = HeaderOf(row);
  require(header.magic == kMagic, "is damaged, or is not a saved state");
  require(header.version == kVersion, "is damaged or has the unknown format ",
          "version ", header.version, ": this release reads version ",
          kVersion);
  require(bytes >= header.row_bytes, "is truncated or damaged: it has ", bytes,
          " bytes, and its header says ", header.row_bytes);
  require(
      bytes == header.row_bytes && header.checksum == ChecksumOf(row, bytes),
      "is damaged: its checksum does not match");
  require(header.task_digest == task_digest_, "is from another task than ",
          task_.entry().id);
  if (header.max_episode_steps != settings_.max_episode_steps) {
    require(false, "is from a pool with other options: max_episode_steps is ",
            DescribeLimit(header.max_episode_steps), " there and ",
            DescribeLimit(settings_.max_episode_steps), " here");
  }
  require(header.autoreset == settings_.autoreset,
          "is from a pool with other options: autoreset_mode differs");
  require(
      header.options_digest == settings_.options_digest && bytes == row_bytes_,
      "is from a pool with other options of ", task_.entry().id);
  require(IsPossible(header), "is damaged: its episode is impossible");
}

Progress StateFormat::ProgressOf(const uint8_t* row) {
  const Header header = HeaderOf(row);
  return {header.phase, header.elapsed_step, header.episode_return};
}

}  // namespace ep2
