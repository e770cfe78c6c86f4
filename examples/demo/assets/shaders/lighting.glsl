const vec3 SUN = vec3(0.36, 0.48, 0.8);
const float AMBIENT = 0.2;

vec3 shade(vec3 albedo, vec3 normal) {
  return albedo * (AMBIENT + max(dot(normal, SUN), 0.0));
}
