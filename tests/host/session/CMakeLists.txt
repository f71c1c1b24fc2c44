npusim_tests(session npusim_tools)
