/* game SOURCE PATH [ARCHIVE] writes the asset to standard output. */
#include <databuild_client.h>
#include <stdio.h>

static void loaded(const databuild_result* result, void* status) {
  *(databuild_status*)status = result->status;
  fputs(result->error, stderr);
  if (result->asset_count > 0) fwrite(result->assets[0].data, 1, result->assets[0].size, stdout);
}

int main(int count, char** words) {
  if (count < 3) return 2;
  databuild_status status = DATABUILD_INVALID;
  const databuild_options options = {.source = words[1], .archive = words[3]};
  const databuild_request request = {.path = words[2], .callback = loaded, .user = &status};
  databuild_client* client = NULL;
  if (databuild_open(&options, &client) == DATABUILD_OK && databuild_load(client, &request)) {
    databuild_poll(client, -1);
  } else {
    fputs(databuild_last_error(), stderr);
  }
  databuild_close(client);
  return status != DATABUILD_OK;
}
