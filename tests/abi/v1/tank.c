/* A plugin in plain C: keep a leaking tank from running dry or over.
 *
 * It fills the ABI's structs in each way that C offers: by position, by name,
 * and member by member in memory from malloc. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "envpool2/abi.h"

#define COUNT(array) ((int32_t)(sizeof(array) / sizeof((array)[0])))

enum { CAPACITY, LEAK, CLIP, LIQUID, NUM_OPTIONS };

typedef struct {
  ep2_spec spec;
  ep2_option options[NUM_OPTIONS];
  ep2_field observation[2];
  double capacity;
  double param_defaults[3];
  char liquid[32];
} Config;

typedef struct {
  uint64_t generator;
  double level;
  double inflow;
  int64_t valve;
} State;

typedef struct {
  State state;
  double params[3]; /* the leak, then the rates of the two taps */
} Tank;

typedef struct {
  const Config* config;
  Tank* tanks;
} Tanks;

static const double ZERO = 0, TWO = 2, TEN = 10;
static const double LOWEST = -INFINITY, HIGHEST = INFINITY;

static const ep2_option DEFAULTS[NUM_OPTIONS] = {
    {"capacity", EP2_OPTION_INT, 10, 0, NULL},
    {"leak", EP2_OPTION_REAL, 0, 0.75, NULL},
    {"clip", EP2_OPTION_BOOL, 0, 0, NULL},
    {"liquid", EP2_OPTION_TEXT, 0, 0, "water"},
};
static const ep2_option RESET_OPTIONS[] = {
    {.name = "fill", .type = EP2_OPTION_REAL, .real = 0.5},
};
static const ep2_field ACTION[] = {
    {"", EP2_INT32, 0, {0}, &ZERO, &TWO, 1, 1, 0},
};
static const ep2_field INFO[] = {
    {.path = "letters", .dtype = EP2_INT32, .low = &LOWEST, .high = &HIGHEST,
     .num_bounds = 1},
    {.path = "inflow", .dtype = EP2_FLOAT64, .low = &LOWEST, .high = &HIGHEST,
     .num_bounds = 1, .step_only = 1},
};
static const ep2_field PARAMS[] = {
    {"leak", EP2_FLOAT64, 0, {0}, &ZERO, &TEN, 1, 0, 0},
    {"rates", EP2_FLOAT64, 1, {2}, &ZERO, &TEN, 1, 0, 0},
};

static void* refuse(ep2_error* error, uint8_t wrong_type, const char* name,
                    const char* problem) {
  error->wrong_type = wrong_type;
  snprintf(error->message, sizeof(error->message), "%s %s", name, problem);
  return NULL;
}

static const ep2_spec* configure(const ep2_task* task, ep2_options given,
                                 ep2_error* error) {
  ep2_option options[NUM_OPTIONS];
  memcpy(options, task->context, sizeof(options));
  for (int32_t g = 0; g < given.count; ++g) {
    for (int i = 0; i < NUM_OPTIONS; ++i) {
      if (strcmp(given.items[g].name, options[i].name) != 0) continue;
      if (given.items[g].type != options[i].type) {
        return refuse(error, 1, options[i].name, "has the wrong type");
      }
      options[i] = given.items[g];
      options[i].name = DEFAULTS[i].name;
    }
  }
  if (options[CAPACITY].integer < 1) {
    return refuse(error, 0, "capacity", "must be positive");
  }

  Config* config = malloc(sizeof(Config));
  if (!config) return refuse(error, 0, "memory", "ran out");
  /* malloc may leave any bytes. These make reading an unset member show. */
  memset(config, 0xA5, sizeof(Config));
  memcpy(config->options, options, sizeof(options));
  snprintf(config->liquid, sizeof(config->liquid), "%s", options[LIQUID].text);
  config->options[LIQUID].text = config->liquid;
  config->capacity = (double)options[CAPACITY].integer;
  config->param_defaults[0] = options[LEAK].real;
  config->param_defaults[1] = 1;
  config->param_defaults[2] = 2.5;
  config->observation[0] =
      (ep2_field){"level", EP2_FLOAT32, 1, {1}, &ZERO, &config->capacity, 1, 0, 0};
  config->observation[1] =
      (ep2_field){"valve", EP2_INT64, 0, {0}, &ZERO, &TWO, 1, 1, 0};

  ep2_spec* spec = &config->spec;
  spec->options = (ep2_options){config->options, NUM_OPTIONS};
  spec->reset_options = (ep2_options){RESET_OPTIONS, COUNT(RESET_OPTIONS)};
  spec->observation = (ep2_fields){config->observation, 2};
  spec->action = (ep2_fields){ACTION, COUNT(ACTION)};
  spec->info = (ep2_fields){INFO, COUNT(INFO)};
  spec->params.items = PARAMS;
  spec->params.count = COUNT(PARAMS);
  spec->param_defaults = config->param_defaults;
  spec->state_bytes = sizeof(State);
  spec->bytes_per_env = sizeof(Tank);
  spec->shapes_reward = options[CLIP].integer != 0;
  spec->steady_cost = 1;
  spec->remote = 0;
  spec->config = config;
  return spec;
}

static void release(const ep2_spec* spec) { free(spec->config); }

static uint8_t check_reset(const ep2_spec* spec, const double* options,
                           ep2_error* error) {
  (void)spec;
  if (options[0] >= 0 && options[0] <= 1) return 1;
  refuse(error, 0, "fill", "must be from 0 to 1");
  return 0;
}

static void* create(const ep2_spec* spec, int32_t num_envs, ep2_error* error) {
  Tanks* all = malloc(sizeof(Tanks));
  Tank* tanks = calloc((size_t)num_envs, sizeof(Tank));
  if (!all || !tanks) {
    free(all);
    free(tanks);
    return refuse(error, 0, "memory", "ran out");
  }
  for (int32_t i = 0; i < num_envs; ++i) {
    memcpy(tanks[i].params, spec->param_defaults, sizeof(tanks[i].params));
  }
  *all = (Tanks){spec->config, tanks};
  return all;
}

static void destroy(void* envs) {
  free(((Tanks*)envs)->tanks);
  free(envs);
}

static Tank* tank_at(void* envs, const ep2_tile* tile, int32_t row) {
  return ((Tanks*)envs)->tanks + tile->first + row;
}

/* From 0 up to 1, by a linear congruential generator. */
static double draw(State* state) {
  state->generator = state->generator * 6364136223846793005u + 1;
  return (double)(state->generator >> 11) * 0x1p-53;
}

static void reset(void* envs, const ep2_tile* tile, const ep2_reset_args* args) {
  const double capacity = ((Tanks*)envs)->config->capacity;
  for (int32_t i = 0; i < args->num_rows; ++i) {
    State* state = &tank_at(envs, tile, args->rows[i])->state;
    if (args->seeds && args->seeds[i]) state->generator = args->seeds[i]->words[0];
    state->level = capacity * args->options[0] * (1 - draw(state) / 4);
    state->inflow = 0;
    state->valve = 0;
  }
}

static void advance(void* envs, const ep2_tile* tile,
                    const ep2_advance_args* args) {
  const Config* config = ((Tanks*)envs)->config;
  const int32_t* valves = args->action[0];
  for (int32_t row = 0; row < tile->count; ++row) {
    if (!args->live[row]) continue;
    Tank* tank = tank_at(envs, tile, row);
    State* state = &tank->state;
    state->valve = valves[row];
    state->inflow = valves[row] ? tank->params[valves[row]] * draw(state) : 0;
    const double level = state->level + state->inflow - tank->params[0];
    const int dry = level <= 0, over = level >= config->capacity;
    state->level = dry ? 0 : over ? config->capacity : level;
    args->ending[row] = dry ? EP2_TERMINATED : over ? EP2_TRUNCATED : 0;
    args->reward[row] = state->level;
    if (config->spec.shapes_reward) {
      args->raw_reward[row] = state->level;
      if (state->level > 1) args->reward[row] = 1;
    }
  }
}

static void observe(void* envs, const ep2_tile* tile, void* const* fields) {
  const int32_t letters = (int32_t)strlen(((Tanks*)envs)->config->liquid);
  for (int32_t row = 0; row < tile->count; ++row) {
    const State* state = &tank_at(envs, tile, row)->state;
    ((float*)fields[0])[row] = (float)state->level;
    ((int64_t*)fields[1])[row] = state->valve;
    ((int32_t*)fields[2])[row] = letters;
    ((double*)fields[3])[row] = state->inflow;
  }
}

static void save(void* envs, const ep2_tile* tile, uint8_t* rows, int64_t stride) {
  for (int32_t row = 0; row < tile->count; ++row) {
    memcpy(rows + row * stride, &tank_at(envs, tile, row)->state, sizeof(State));
  }
}

static void load(void* envs, const ep2_tile* tile, const uint8_t* rows,
                 int64_t stride) {
  for (int32_t row = 0; row < tile->count; ++row) {
    State state;
    memcpy(&state, rows + row * stride, sizeof(State));
    if (state.valve < 0 || state.valve > 2) {
      tile->fail(tile, tile->first + row, "the saved valve does not exist");
    } else {
      tank_at(envs, tile, row)->state = state;
    }
  }
}

static void set_params(void* envs, const ep2_tile* tile, int32_t row,
                       const double* values) {
  Tank* tank = tank_at(envs, tile, row);
  memcpy(tank->params, values, sizeof(tank->params));
}

static const ep2_task BY_NAME = {
    .id = "Tank-v0",
    .max_episode_steps = 40,
    .reward_threshold = 100,
    .render_fps = 30,
    .context = DEFAULTS,
    .configure = configure,
    .release = release,
    .check_reset = check_reset,
    .create = create,
    .destroy = destroy,
    .reset = reset,
    .advance = advance,
    .observe = observe,
    .save = save,
    .load = load,
    .set_params = set_params,
};
static const ep2_task BY_POSITION = {
    "TankEndless-v0", 0, NAN, 30, DEFAULTS, configure, release, check_reset,
    create, destroy, reset, advance, observe, save, load, set_params,
};

const ep2_family* envpool2_family(void) {
  static const ep2_task* const tasks[] = {&BY_NAME, &BY_POSITION};
  static const ep2_family family = {EP2_ABI_VERSION, COUNT(tasks), tasks};
  return &family;
}
