worldd_add_tests(client worldd_client worldd_protocol m)
