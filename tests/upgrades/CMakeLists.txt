add_executable(upgrades_game ../install/game/game.c)
target_link_libraries(upgrades_game PRIVATE DataBuild::client)
databuild_python_test(Upgrades upgrades_test.py Opens RefusesNewer)
