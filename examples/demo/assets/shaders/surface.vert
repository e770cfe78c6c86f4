#version 450

layout(push_constant) uniform Camera { mat4 to_clip; } camera;
layout(location = 0) in vec3 position;
layout(location = 1) in vec2 texcoord;
layout(location = 0) out vec2 uv;

void main() {
  uv = texcoord;
  gl_Position = camera.to_clip * vec4(position, 1.0);
}
