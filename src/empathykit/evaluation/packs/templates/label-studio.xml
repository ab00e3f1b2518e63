<View style="max-width: 42rem; margin: auto; direction: {{ materials.direction }}" className="study">
  <Style>.study :is(div, span) { unicode-bidi: plaintext; }</Style>
  <Header value="{{ plain(words.emotion) }}" size="5"/>
  <Text name="emotion" value="$emotion"/>
  <Header value="{{ plain(words.situation) }}" size="5"/>
  <Text name="situation" value="$situation"/>
{% if materials.in_turns %}
{% if materials.conditions.levels %}
  <Text name="note" value="$note"/>
{% endif %}
  <Paragraphs name="reply" value="$conversation" layout="dialogue" nameKey="author" textKey="text"/>
{% else %}
  <Header value="{{ plain(words.speaker) }}" size="5"/>
  <Text name="utterance" value="$utterance"/>
  <Header value="{{ plain(words.reply) }}" size="5"/>
{% if materials.conditions.levels %}
  <View style="font-weight: bold"><Text name="note" value="$note"/></View>
{% endif %}
  <Text name="reply" value="$reply"/>
{% endif %}
{% for dimension in dimensions %}
  <Header value="{{ plain(dimension.question) }}" size="4"/>
{% if dimension.guidance %}
  <Header value="{{ plain(dimension.guidance) }}" size="6"/>
{% endif %}
{% if dimension.slider %}
{% set low, high, step = [dimension.slider.low, dimension.slider.high, dimension.slider.step] | map("number") %}
  <Header value="{{ plain(materials.typing_hint(dimension)) }}" size="6"/>
  <Number name="rating{{ suffix(dimension) }}" toName="reply" min="{{ low }}" max="{{ high }}" step="{{ step }}" slider="true" required="true"/>
{% else %}
  <Choices name="rating{{ suffix(dimension) }}" toName="reply" choice="single-radio" showInline="true" required="true">
{% for label in dimension.labels %}
    <Choice value="{{ plain(label) }}"/>
{% endfor %}
  </Choices>
{% endif %}
{% endfor %}
</View>
