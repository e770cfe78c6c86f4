#version 450
#include "lighting.glsl"

layout(binding = 0) uniform sampler2D albedo;
#ifdef NORMAL_MAP
layout(binding = 1) uniform sampler2D normals;
#endif
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;

void main() {
  vec4 texel = texture(albedo, uv);
#ifdef CUTOUT
  if (texel.a < 0.5) discard;
#endif
  vec3 normal = vec3(0.0, 0.0, 1.0);
#ifdef NORMAL_MAP
  // BC5 stores only X and Y.
  normal.xy = texture(normals, uv).xy * 2.0 - 1.0;
  normal.z = sqrt(max(1.0 - dot(normal.xy, normal.xy), 0.0));
#endif
  colour = vec4(shade(texel.rgb, normal), 1.0);
}
