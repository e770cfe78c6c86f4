databuild_test(sound databuild_sound)
add_dependencies(sound_test databuild)
