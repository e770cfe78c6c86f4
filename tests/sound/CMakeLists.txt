databuild_test(sound databuild_sound)
