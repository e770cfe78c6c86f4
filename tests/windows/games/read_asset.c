/* Prints an asset's digest and size. Usage: read_asset SOURCE PATH [KEY] */
#include <databuild_client.h>
#include <stdio.h>

static void on_asset(const databuild_result* result, void* failed) {
  *(int*)failed = result->status != DATABUILD_OK;
  if (result->status != DATABUILD_OK) fputs(result->error, stderr);
  if (result->status == DATABUILD_OK)
    printf("%s %u", result->assets[0].digest, (unsigned)result->assets[0].size);
}

int main(int count, char** words) {
  int failed = 1;
  const databuild_options options = {.source = words[1]};
  const databuild_request asset = {.path = words[2], .callback = on_asset, .user = &failed};
  databuild_client* client = NULL;
  if (databuild_open(&options, &client) != DATABUILD_OK ||
      (count > 3 && databuild_add_key(client, words[3]) != DATABUILD_OK) ||
      !databuild_load(client, &asset)) {
    fputs(databuild_last_error(), stderr);
    return 1;
  }
  databuild_poll(client, -1);
  databuild_close(client);
  return failed;
}
