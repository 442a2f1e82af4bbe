/* A plugin in plain C that has an extension, and makes the mistake that its
 * option `mistake` names. Without one it counts its steps. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "envpool2/abi.h"
#include "envpool2/extension.h"

typedef struct {
  ep2_spec spec;
  ep2_spec_extension extension;
  int64_t later_member; /* as if the extension were of a later release */
  ep2_option option;
  ep2_field observation[2], action, info, param;
  ep2_state_field count;
  char mistake[64];
} Config;

typedef struct {
  const Config* config;
  int32_t* counts;
} Envs;

static const double kZero = 0, kOne = 1, kHalf = 0.5, kMany = 1e6, kHuge = 4e9;
static const double kNan = NAN;

static int makes(const Config* config, const char* mistake) {
  return strcmp(config->mistake, mistake) == 0;
}

static void spoil(Config* c) {
  ep2_field* observation = &c->observation[0];
  if (makes(c, "rank 9")) observation->rank = 9;
  if (makes(c, "negative rank")) observation->rank = -1;
  if (makes(c, "negative axis")) observation->shape[0] = -2;
  if (makes(c, "huge axis")) observation->shape[0] = INT64_MAX / 2;
  if (makes(c, "dtype")) observation->dtype = (ep2_dtype)77;
  if (makes(c, "null path")) observation->path = NULL;
  if (makes(c, "null bounds")) observation->low = NULL;
  if (makes(c, "no bounds")) observation->num_bounds = 0;
  if (makes(c, "too many bounds")) observation->num_bounds = 5;
  if (makes(c, "crossed bounds")) observation->low = &kHuge;
  if (makes(c, "nan bound")) observation->high = &kNan;
  if (makes(c, "null observations")) c->spec.observation.items = NULL;
  if (makes(c, "negative count")) c->spec.info.count = -1;
  if (makes(c, "twice") || makes(c, "leaf and branch")) {
    c->observation[1] = *observation;
    c->observation[1].path = makes(c, "twice") ? "" : "arm";
    c->spec.observation.count = 2;
  }
  if (makes(c, "tuple")) observation->path = "#1";
  if (makes(c, "empty action")) c->action.rank = 1;
  if (makes(c, "int64 action")) c->action.dtype = EP2_INT64;
  if (makes(c, "fractional action")) c->action.high = &kHalf;
  if (makes(c, "wide action")) c->action.high = &kHuge;
  if (makes(c, "info dtype")) c->info.dtype = (ep2_dtype)-1;
  if (makes(c, "no defaults")) c->spec.params.count = 1;
  if (makes(c, "negative state")) c->spec.state_bytes = -4;
  if (makes(c, "null option")) c->option.text = NULL;
  if (makes(c, "option type")) c->option.type = (ep2_option_type)99;

  if (makes(c, "no struct_size")) c->extension.struct_size = 0;
  if (makes(c, "no item_size")) c->extension.state.item_size = 0;
  if (makes(c, "field outside")) c->count.offset = 1;
  if (makes(c, "access")) c->count.access = 9;
  if (makes(c, "version")) c->extension.state_version = 1 << 16;
  if (makes(c, "no render")) {
    c->extension.frame_height = c->extension.frame_width = 4;
  }
  if (makes(c, "tile multiple")) c->extension.tile_multiple = 3;
  if (makes(c, "agents")) c->extension.num_agents = 2;
  if (makes(c, "later release") || makes(c, "later release, unused")) {
    c->extension.struct_size += sizeof(c->later_member);
    c->later_member = makes(c, "later release");
  }
  if (makes(c, "earlier release")) {
    /* What lies past struct_size is not the extension's. */
    c->extension.struct_size = offsetof(ep2_spec_extension, tile_multiple);
    c->extension.tile_multiple = 3;
  }
}

static const ep2_spec* configure(const ep2_task* task, ep2_options given,
                                 ep2_error* error) {
  Config* c = calloc(1, sizeof(Config));
  (void)task;
  if (given.count == 1) {
    strncpy(c->mistake, given.items[0].text, sizeof(c->mistake) - 1);
  }
  if (makes(c, "silent refusal") || makes(c, "endless message")) {
    if (makes(c, "endless message")) memset(error->message, 'x', 1023);
    free(c);
    return NULL;
  }
  c->option = (ep2_option){"mistake", EP2_OPTION_TEXT, 0, 0, c->mistake};
  c->observation[0] =
      (ep2_field){"", EP2_INT32, 1, {1}, &kZero, &kMany, 1, 0, 0};
  c->action = (ep2_field){"", EP2_INT32, 0, {0}, &kZero, &kOne, 1, 1, 0};
  c->info = (ep2_field){.path = "twice", .dtype = EP2_INT32};
  c->param = (ep2_field){"p", EP2_FLOAT64, 0, {0}, &kZero, &kOne, 1, 0, 0};
  c->count.field =
      (ep2_field){"count", EP2_INT32, 0, {0}, &kZero, &kMany, 1, 0, 0};
  c->count.access = EP2_STATE_WRITABLE;
  c->spec.options = (ep2_options){&c->option, 1};
  c->spec.observation = (ep2_fields){c->observation, 1};
  c->spec.action = (ep2_fields){&c->action, 1};
  c->spec.info = (ep2_fields){&c->info, 1};
  c->spec.params = (ep2_fields){&c->param, 0};
  c->spec.state_bytes = sizeof(int32_t);
  c->spec.config = c;
  c->extension.struct_size = sizeof(c->extension);
  c->extension.state = (ep2_state_fields){&c->count, 1, sizeof(c->count)};
  spoil(c);
  return &c->spec;
}

static void release(const ep2_spec* spec) { free(spec->config); }

static const ep2_spec_extension* describe(const ep2_spec* spec) {
  return &((const Config*)spec->config)->extension;
}

static void* create(const ep2_spec* spec, int32_t num_envs, ep2_error* error) {
  Envs* envs = malloc(sizeof(Envs));
  (void)error;
  envs->config = spec->config;
  envs->counts = calloc(num_envs, sizeof(int32_t));
  return envs;
}

static void destroy(void* envs) {
  free(((Envs*)envs)->counts);
  free(envs);
}

static int32_t* counts_of(void* envs, const ep2_tile* tile) {
  return ((Envs*)envs)->counts + tile->first;
}

static void reset(void* envs, const ep2_tile* tile,
                  const ep2_reset_args* args) {
  for (int i = 0; i < args->num_rows; ++i)
    counts_of(envs, tile)[args->rows[i]] = 0;
}

static void advance(void* envs, const ep2_tile* tile,
                    const ep2_advance_args* args) {
  const Config* config = ((Envs*)envs)->config;
  for (int row = 0; row < tile->count; ++row) {
    counts_of(envs, tile)[row] += args->live[row];
    args->reward[row] = 1;
    args->ending[row] = 0;
  }
  if (makes(config, "slot too high")) tile->fail(tile, 1 << 30, "lost");
  if (makes(config, "slot too low")) tile->fail(tile, INT32_MIN, "lost");
  if (makes(config, "null message")) tile->fail(tile, tile->first, NULL);
}

static void observe(void* envs, const ep2_tile* tile, void* const* fields) {
  for (int row = 0; row < tile->count; ++row) {
    ((int32_t*)fields[0])[row] = counts_of(envs, tile)[row];
    ((int32_t*)fields[1])[row] = 2 * counts_of(envs, tile)[row];
  }
}

static void save(void* envs, const ep2_tile* tile, uint8_t* rows,
                 int64_t stride) {
  for (int row = 0; row < tile->count; ++row) {
    memcpy(rows + row * stride, counts_of(envs, tile) + row, sizeof(int32_t));
  }
}

static void load(void* envs, const ep2_tile* tile, const uint8_t* rows,
                 int64_t stride) {
  for (int row = 0; row < tile->count; ++row) {
    memcpy(counts_of(envs, tile) + row, rows + row * stride, sizeof(int32_t));
  }
}

static ep2_task task = {.id = "Careless-v0",
                        .reward_threshold = NAN,
                        .configure = configure,
                        .release = release,
                        .create = create,
                        .destroy = destroy,
                        .reset = reset,
                        .advance = advance,
                        .observe = observe,
                        .save = save,
                        .load = load};
static const ep2_task* tasks[] = {&task};
static ep2_family family = {EP2_ABI_VERSION, 1, tasks};

/* The mistakes that show at loading are chosen by an environment variable. */
const ep2_family* envpool2_family(void) {
  const char* mistake = getenv("CARELESS_MISTAKE");
  if (!mistake) return &family;
  if (!strcmp(mistake, "null tasks")) family.tasks = NULL;
  if (!strcmp(mistake, "null task")) tasks[0] = NULL;
  if (!strcmp(mistake, "null id")) task.id = NULL;
  if (!strcmp(mistake, "null advance")) task.advance = NULL;
  return &family;
}

const ep2_task_extension* envpool2_extension(const ep2_task* unused) {
  static const ep2_task_extension extension = {
      .struct_size = sizeof(ep2_task_extension), .describe = describe};
  (void)unused;
  return &extension;
}
