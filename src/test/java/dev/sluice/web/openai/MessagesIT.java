package dev.sluice.web.openai;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class MessagesIT extends MessagesTest {}
