package dev.sluice.provider;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class UnusableAnswersIT extends UnusableAnswersTest {}
