// Draws a model from a DataBuild source, and draws it anew when it or a texture is saved.
#include <SDL.h>
#include <SDL_opengl.h>
#include <databuild_client.h>

#include <cstdio>
#include <cstdlib>
#include <glm/gtc/matrix_transform.hpp>
#include <glm/gtc/type_ptr.hpp>
#include <map>
#include <memory>
#include <stdexcept>

#include "model.h"
#include "texture.h"

namespace viewer {
namespace {

constexpr int kFrameMilliseconds = 16;

struct Scene {
  databuild_client* client = nullptr;
  uint64_t model = 0;
  std::vector<Surface> surfaces;
  std::map<uint64_t, std::unique_ptr<Texture>> textures;
  /// Degrees about the vertical, and then about the horizontal.
  glm::vec2 turn{-30, 20};
  bool given_up = false;
};

void Adopt(Scene& scene, const databuild_asset& asset) {
  const std::string_view bytes(static_cast<const char*>(asset.data), asset.size);
  // Nothing else comes before the model has built once, and then it comes first.
  if (scene.model == 0) scene.model = asset.guid;
  if (asset.guid == scene.model) {
    scene.surfaces = ReadModel(bytes);
  } else {
    scene.textures[asset.guid] = std::make_unique<Texture>(bytes);
  }
}

void OnResult(const databuild_result* result, void* user) {
  Scene& scene = *static_cast<Scene*>(user);
  if (result->status != DATABUILD_OK) std::fprintf(stderr, "%s\n", result->error);
  // What has only failed to build arrives once it is mended.
  scene.given_up =
      !result->reloaded && result->status != DATABUILD_OK && result->status != DATABUILD_FAILED;
  for (size_t i = 0; i < result->asset_count; ++i) {
    const databuild_asset& asset = result->assets[i];
    try {
      Adopt(scene, asset);
      std::printf("%s %s\n", result->reloaded ? "reloaded" : "loaded", asset.path);
    } catch (const std::exception& error) {
      std::fprintf(stderr, "%s: %s\n", asset.path, error.what());
      databuild_assert(scene.client, "viewer-cannot-draw", asset.path, error.what());
    }
  }
  std::fflush(stdout);
}

// Each triangle is lit by how squarely it faces the light, so no normals are needed.
void DrawSurface(const Surface& surface, const glm::vec3& light) {
  glBegin(GL_TRIANGLES);
  for (size_t first = 0; first + 2 < surface.corners.size(); first += 3) {
    const Vertex* corners = &surface.corners[first];
    const glm::vec3 normal = glm::normalize(glm::cross(corners[1].position - corners[0].position,
                                                       corners[2].position - corners[0].position));
    const float shade = 0.55F + 0.45F * glm::abs(glm::dot(normal, light));
    glColor4fv(glm::value_ptr(surface.color * glm::vec4(glm::vec3(shade), 1)));
    for (int i = 0; i < 3; ++i) {
      glTexCoord2fv(glm::value_ptr(corners[i].uv));
      glVertex3fv(glm::value_ptr(corners[i].position));
    }
  }
  glEnd();
}

void Draw(const Scene& scene, SDL_Window* window) {
  glm::ivec2 size;
  SDL_GL_GetDrawableSize(window, &size.x, &size.y);
  glViewport(0, 0, size.x, size.y);
  glClearColor(0.125F, 0.125F, 0.15F, 1);
  glClear(GL_COLOR_BUFFER_BIT | GL_DEPTH_BUFFER_BIT);
  glEnable(GL_DEPTH_TEST);
  glEnable(GL_ALPHA_TEST);
  glAlphaFunc(GL_GREATER, 0.1F);

  glm::mat4 view = glm::translate(glm::mat4(1), {0, 0, -3});
  view = glm::rotate(view, glm::radians(scene.turn.y), {1, 0, 0});
  view = glm::rotate(view, glm::radians(scene.turn.x), {0, 1, 0});
  const float aspect = static_cast<float>(size.x) / static_cast<float>(std::max(size.y, 1));
  glLoadMatrixf(glm::value_ptr(glm::perspective(glm::radians(40.F), aspect, 1.F, 5.F) * view));
  const glm::vec3 light = glm::normalize(glm::vec3(-1, 2, 3)) * glm::mat3(view);
  for (const Surface& surface : scene.surfaces) {
    if (const auto texture = scene.textures.find(surface.texture);
        texture != scene.textures.end()) {
      glEnable(GL_TEXTURE_2D);
      texture->second->Bind();
    } else {
      glDisable(GL_TEXTURE_2D);
    }
    DrawSurface(surface, light);
  }
  SDL_GL_SwapWindow(window);
}

int Show(databuild_client* client, const char* path, SDL_Window* window) {
  Scene scene{client};
  databuild_request request{};
  request.path = path;
  request.with_references = 1;
  request.callback = OnResult;
  request.user = &scene;
  if (databuild_load(client, &request) == 0) {
    std::fprintf(stderr, "%s\n", databuild_last_error());
    return 1;
  }
  while (!scene.given_up) {
    bool changed = databuild_poll(client, kFrameMilliseconds) > 0;
    for (SDL_Event event; SDL_PollEvent(&event) != 0; changed = true) {
      if (event.type == SDL_QUIT) return 0;
      if (event.type == SDL_KEYDOWN && event.key.keysym.sym == SDLK_ESCAPE) return 0;
      if (event.type == SDL_MOUSEMOTION && event.motion.state != 0)
        scene.turn += glm::vec2(event.motion.xrel, event.motion.yrel) / 2.F;
    }
    if (changed) Draw(scene, window);
  }
  return 1;
}

}  // namespace
}  // namespace viewer

int main(int count, char** words) {
  if (count != 3 && count != 4) {
    std::fprintf(stderr, "usage: viewer SOURCE MODEL_PATH [ARCHIVE_FOLDER]\n");
    return 2;
  }
  databuild_options options{};
  options.source = words[1];
  options.archive = words[3];
  options.token = std::getenv("DATABUILD_SERVE_TOKEN");
  databuild_client* client = nullptr;
  if (databuild_open(&options, &client) != DATABUILD_OK) {
    std::fprintf(stderr, "%s\n", databuild_last_error());
    return 1;
  }
  SDL_Window* window = SDL_CreateWindow(words[2], SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                                        640, 480, SDL_WINDOW_OPENGL | SDL_WINDOW_RESIZABLE);
  int status = 1;
  if (window != nullptr && SDL_GL_CreateContext(window) != nullptr) {
    status = viewer::Show(client, words[2], window);
  } else {
    std::fprintf(stderr, "cannot open a window: %s\n", SDL_GetError());
  }
  databuild_close(client);
  SDL_Quit();
  return status;
}
