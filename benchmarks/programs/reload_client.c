/* A game that holds a package and an asset, and says when the asset has been reloaded. */
#include <databuild_client.h>
#include <stdio.h>
#include <stdlib.h>

static void on_package(const databuild_result* result, void* pending) {
  if (result->status != DATABUILD_OK) {
    fprintf(stderr, "%s\n", result->error);
    exit(1);
  }
  if (!result->reloaded) --*(int*)pending;
}

static void on_asset(const databuild_result* result, void* pending) {
  on_package(result, pending);
  if (!result->reloaded) return;
  printf("reloaded %s\n", result->assets[0].digest);
  fflush(stdout);
}

int main(int count, char** words) {
  if (count != 4 && count != 5) {
    fprintf(stderr, "usage: reload_client URL ARCHIVE_FOLDER PATH [PACKAGE]\n");
    return 2;
  }
  int pending = count - 3;
  const databuild_options options = {.source = words[1], .archive = words[2]};
  const databuild_request asset = {.path = words[3], .callback = on_asset, .user = &pending};
  const databuild_request package = {.package = words[4], .callback = on_package, .user = &pending};
  databuild_client* client = NULL;
  if (databuild_open(&options, &client) != DATABUILD_OK ||
      (count == 5 && !databuild_load(client, &package)) || !databuild_load(client, &asset)) {
    fprintf(stderr, "%s\n", databuild_last_error());
    return 1;
  }
  while (pending > 0) databuild_poll(client, -1);
  puts("ready");
  fflush(stdout);
  for (;;) databuild_poll(client, -1);
}
