package dev.sluice.dashboard;

import static com.microsoft.playwright.assertions.PlaywrightAssertions.assertThat;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.FilePayload;

/** The dashboard by the roles and names that a reader sees. */
record Screen(Page page) {
    Locator find(AriaRole role, String name) {
        return page.getByRole(role, new Page.GetByRoleOptions().setName(name).setExact(true));
    }

    Locator region(String name) {
        return find(AriaRole.REGION, name);
    }

    Locator dialog() {
        return page.getByRole(AriaRole.DIALOG);
    }

    void press(String button) {
        find(AriaRole.BUTTON, button).click();
    }

    void follow(String link) {
        find(AriaRole.LINK, link).click();
    }

    void sees(String text) {
        assertThat(page.locator("body")).containsText(text);
    }

    /** Checks what the open dialog asks, and agrees. */
    void confirm(String question, String button) {
        assertThat(dialog()).containsText(question);
        dialog().getByRole(AriaRole.BUTTON, new Locator.GetByRoleOptions().setName(button))
                .click();
        assertThat(dialog()).isHidden();
    }

    void enterKey(String key) {
        page.getByLabel("API key").fill(key);
        page.keyboard().press("Enter");
    }

    void chooseFile(String name, String content) {
        page.getByLabel("JSON Lines file").setInputFiles(new FilePayload(name, "text/plain", content.getBytes(UTF_8)));
    }
}
