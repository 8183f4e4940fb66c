{# A step shows once the one before is answered, unless `length` says that the path has ended. #}
<View>
  <View style="display: none">
    <Choices name="length" toName="phrase_1" value="$length"/>
  </View>
  <Header value="{{ scheme.question | inert | replace("$", "$\u200b") }}"/>
  {% for step in range(1, steps + 1) %}
  {% set after = ' visibleWhen="choice-selected" whenTagName="answer_%d"' % (step - 1) if step > 1 else "" %}
  <View visibleWhen="choice-selected" whenTagName="length" whenChoiceValue="{{ range(step, steps + 1) | join(",") }}">
    <View{{ after }}>
      {% if context and step == 1 %}
      <View style="color: #666"><Text name="context_before" value="$context_before"/></View>
      <View style="border: 1px solid; padding: 0.5em"><Text name="phrase_1" value="$phrase_1"/></View>
      <View style="color: #666"><Text name="context_after" value="$context_after"/></View>
      {% else %}
      <Text name="phrase_{{ step }}" value="$phrase_{{ step }}"/>
      {% endif %}
      <Choices name="answer_{{ step }}" toName="phrase_{{ step }}" choice="single-radio" showInline="true" required="true"{{ after }}>
        {% for answer in scheme.answers %}
        <Choice value="{{ scheme.shown(answer) | inert | replace("$", "$\u200b") }}" alias="{{ answer }}"/>
        {% endfor %}
      </Choices>
    </View>
  </View>
  {% endfor %}
</View>
