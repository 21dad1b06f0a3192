package dev.sluice.pipeline.steps;

import io.quarkus.test.junit.QuarkusIntegrationTest;

@QuarkusIntegrationTest
class StepsIT extends StepsTest {}
