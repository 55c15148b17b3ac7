command_sources += files(
  'campaign.c',
  'check.c',
  'commands.c',
  'coverage.c',
  'new.c',
  'recipe.c',
  'recipe_draw.c',
  'sampler.c',
  'shrink.c',
)
